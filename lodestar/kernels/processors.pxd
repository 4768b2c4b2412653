cdef class Processor:
    cdef list process(self, list encodings, bint add_special_tokens)
