cimport cython


cdef class Processor:
    cdef list process(self, list encodings, bint add_special_tokens)


@cython.final
cdef class NumberSequences(Processor):
    pass
