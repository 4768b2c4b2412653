"""The steps that decoders are made of. Each turns a list of strings into another."""

cimport cython
from libc.string cimport memcmp

from lodestar.kernels.core.memory cimport release, reserve, span_count
from lodestar.kernels.core.patterns cimport Literal, Pattern
from lodestar.kernels.core.primitives cimport Span, u8
from lodestar.kernels.core.text cimport check_size
from lodestar.kernels.core.utf8 cimport alphabet_byte, hex_value, is_valid, read_char
from lodestar.kernels.core.work cimport MATCHES, SPELLING


@cython.final
cdef class Strings:
    def __dealloc__(self):
        release(&self.text)
        release(&self.ends)

    cdef int reset(self, bint has_first, bint has_last) except -1:
        self.text.size = self.ends.size = 0
        self.has_first, self.has_last = has_first, has_last
        reserve(&self.text, 0)
        return 0


cdef class Step:
    def __cinit__(self):
        self.one_to_one = True

    def for_bytes(self):
        """The step that leaves split characters as they are, or None if it can only work on text."""
        return self

    cdef int apply(self, Strings strings, Strings out, Work* work) except -1:
        cdef size_t index, count = strings.count()
        for index in range(count):
            self.rewrite(
                strings.at(index), strings.has_first and index == 0, strings.has_last and index == count - 1,
                out, work,
            )
            check_size(out.text.size)
            out.close()
        return 0

    cdef int rewrite(self, Name string, bint first, bint last, Strings out, Work* work) except -1:
        return append(&out.text, string.data, string.size)


cdef Strings run_steps(tuple steps, Strings strings, Strings spare, Work* work):
    """Returns whichever of the two lists holds the result."""
    for step in steps:
        spare.reset(strings.has_first, strings.has_last)
        (<Step>step).apply(strings, spare, work)
        strings, spare = spare, strings
    return strings


cdef inline bint starts_with(Name string, Literal prefix) noexcept:
    return string.size >= prefix.size and memcmp(string.data, prefix.data, prefix.size) == 0


@cython.final
cdef class Rewrite(Step):
    """Replaces matches, by nothing in the first or last string if asked. With `fills_empty`, an empty
    string counts as a match.
    """

    cdef Pattern pattern
    cdef Literal content
    cdef bint deletes_first, deletes_last, fills_empty

    def __init__(self, Pattern pattern not None, str content, *, bint deletes_first=False,
                 bint deletes_last=False, bint fills_empty=False):
        self.pattern, self.content = pattern, Literal(content)
        self.deletes_first, self.deletes_last, self.fills_empty = deletes_first, deletes_last, fills_empty
        self.minds_first, self.minds_last = deletes_first, deletes_last

    def for_bytes(self):
        return self if isinstance(self.pattern, Literal) and (<Literal>self.pattern).size else None

    cdef int rewrite(self, Name string, bint first, bint last, Strings out, Work* work) except -1:
        cdef u32 size = 0 if first and self.deletes_first or last and self.deletes_last else self.content.size
        if string.size == 0:
            return append(&out.text, self.content.data, size if self.fills_empty else 0)
        cdef Buffer* matches = &work.buffers[<int>MATCHES]
        cdef size_t index
        cdef u32 at = 0
        matches.size = 0
        self.pattern.find(string.data, 0, string.size, matches, work)
        check_size(span_count(matches) * size)
        for index in range(span_count(matches)):
            append(&out.text, string.data + at, (<Span*>matches.data)[index].start - at)
            append(&out.text, self.content.data, size)
            at = (<Span*>matches.data)[index].end
        return append(&out.text, string.data + at, string.size - at)


@cython.final
cdef class Space(Step):
    """Puts a space before each string but the first, or else takes `glue` off its start."""

    cdef Literal glue

    def __init__(self, str glue):
        self.glue = None if glue is None else Literal(glue)
        self.minds_first = True

    cdef int rewrite(self, Name string, bint first, bint last, Strings out, Work* work) except -1:
        if not first and self.glue is not None and starts_with(string, self.glue):
            return append(&out.text, string.data + self.glue.size, string.size - self.glue.size)
        append(&out.text, b" ", not first)
        return append(&out.text, string.data, string.size)


@cython.final
cdef class Trim(Step):
    """Takes up to `start` copies of a character off the start of each string, and `stop` off its end."""

    cdef Literal content
    cdef size_t start, stop

    def __init__(self, str content, size_t start, size_t stop):
        self.content, self.start, self.stop = Literal(content), start, stop

    cdef int rewrite(self, Name string, bint first, bint last, Strings out, Work* work) except -1:
        cdef u32 size = self.content.size
        cdef size_t _taken
        for _taken in range(self.start):
            if not starts_with(string, self.content):
                break
            string = Name(string.data + size, string.size - size)
        for _taken in range(self.stop):
            if string.size < size or memcmp(string.data + string.size - size, self.content.data, size):
                break
            string.size -= size
        return append(&out.text, string.data, string.size)


@cython.final
cdef class AlphabetToBytes(Step):
    """Reads the byte-level alphabet as bytes, if the whole string is in it. LossyUtf8 must follow."""

    def for_bytes(self):
        return None

    cdef int rewrite(self, Name string, bint first, bint last, Strings out, Work* work) except -1:
        cdef u8* written = reserve(&out.text, string.size)
        cdef u32 at = 0, width, size = 0
        cdef int byte
        while at < string.size:
            byte = alphabet_byte(read_char(string.data + at, &width))
            if byte < 0:
                return append(&out.text, string.data, string.size)
            written[size] = byte
            size += 1
            at += width
        out.text.size += size
        return 0


cdef class Fuse(Step):
    def __cinit__(self):
        self.one_to_one = False

    cdef int apply(self, Strings strings, Strings out, Work* work) except -1:
        return out.add(Name(strings.text.data, strings.text.size))


@cython.final
cdef class LossyUtf8(Fuse):
    """Fuses bytes into text, with one U+FFFD for each longest invalid sequence."""

    def for_bytes(self):
        return Fuse()

    cdef int apply(self, Strings strings, Strings out, Work* work) except -1:
        cdef bytes text = strings.text.data[:strings.text.size].decode("utf-8", "replace").encode()
        check_size(len(text))
        return out.add(Name(text, len(text)))


@cython.final
cdef class DropRepeats(Step):
    """Drops each string that repeats the one before."""

    def __cinit__(self):
        self.one_to_one = False

    cdef int apply(self, Strings strings, Strings out, Work* work) except -1:
        cdef size_t index
        cdef Name string, before = Name(NULL, 0)
        for index in range(strings.count()):
            string = strings.at(index)
            if index == 0 or string.size != before.size or memcmp(string.data, before.data, string.size):
                out.add(string)
            before = string
        return 0


@cython.final
cdef class DropEmpty(Step):
    def __cinit__(self):
        self.one_to_one = False

    cdef int apply(self, Strings strings, Strings out, Work* work) except -1:
        cdef size_t index
        for index in range(strings.count()):
            if strings.at(index).size:
                out.add(strings.at(index))
        return 0


cdef inline int byte_named(Name string) noexcept:
    """The byte that <0xAB> names, or a negative number. tokenizers also reads a plus sign as a zero."""
    if string.size != 6 or memcmp(string.data, b"<0x", 3) or string.data[5] != c">":
        return -1
    return (0 if string.data[3] == c"+" else 16 * hex_value(string.data[3])) + hex_value(string.data[4])


@cython.final
cdef class ByteRuns(Step):
    """Turns each run of byte tokens into text. If any of it is invalid, every byte becomes U+FFFD."""

    cdef bint keeps_invalid

    def __cinit__(self):
        self.one_to_one = False

    def for_bytes(self):
        cdef ByteRuns step = ByteRuns()
        step.keeps_invalid = True
        return step

    cdef int flush(self, Buffer* run, Strings out) except -1:
        if self.keeps_invalid or is_valid(run.data, run.size):
            out.add(Name(run.data, run.size))
        else:
            for _byte in range(run.size):
                out.add(Name(b"\xef\xbf\xbd", 3))
        run.size = 0
        return 0

    cdef int apply(self, Strings strings, Strings out, Work* work) except -1:
        cdef Buffer* run = &work.buffers[<int>SPELLING]
        cdef size_t index
        cdef int byte
        run.size = 0
        for index in range(strings.count()):
            byte = byte_named(strings.at(index))
            if byte >= 0:
                append(run, &byte, 1)
                continue
            if run.size:
                self.flush(run, out)
            out.add(strings.at(index))
        return self.flush(run, out) if run.size else 0
