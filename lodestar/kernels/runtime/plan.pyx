"""The inputs of one call, as the parts that threads encode. A long text is cut where that changes nothing."""

cimport cython
from cpython.buffer cimport (
    PyBUF_FORMAT, PyBUF_ND, PyBUF_READ, PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
)
from cpython.memoryview cimport PyMemoryView_FromMemory

from lodestar.kernels.core.memory cimport Block, append, extend, release, reserve
from lodestar.kernels.core.text cimport UTF8, check_size, slice_of, source_of
from lodestar.kernels.core.utf8 cimport count_chars
from lodestar.kernels.postprocess.columns cimport NO_WORD
from lodestar.kernels.postprocess.finishing cimport LONGEST_FIRST, ONLY_FIRST, ONLY_SECOND

from lodestar.errors import InputValueError


cdef int check_paired(size_t texts, size_t pairs) except -1:
    if texts != pairs:
        raise InputValueError(f"There are {texts:,} texts and {pairs:,} pairs. Give one of each for a row.")
    return 0


@cython.final
cdef class Column:
    """The sources of a tuple of strings, or of a list of Arrow chunks as (offsets, bytes)."""

    cdef Block sources
    cdef tuple texts

    def __init__(self, items):
        self.sources = Block()
        if isinstance(items, tuple):
            self.texts = items
            return
        for offsets, data in items:
            self.add_chunk(offsets, data)

    cdef int add_chunk(self, offsets, data) except -1:
        cdef Py_buffer ends, spelt
        cdef Py_ssize_t index
        cdef long long start, end
        PyObject_GetBuffer(offsets, &ends, PyBUF_FORMAT | PyBUF_ND)
        PyObject_GetBuffer(data, &spelt, PyBUF_SIMPLE)
        try:
            for index in range(ends.len // ends.itemsize - 1):
                start, end = offset_at(&ends, index), offset_at(&ends, index + 1)
                if not 0 <= start <= end <= spelt.len:
                    raise InputValueError("An Arrow array is damaged. Check it with validate(full=True).")
                (<Source*>extend(&self.sources.buffer, sizeof(Source)))[0] = Source(
                    <const u8*>spelt.buf + start, end - start, UTF8, 0
                )
        finally:
            PyBuffer_Release(&ends)
            PyBuffer_Release(&spelt)
        return 0

    cdef size_t count(self) noexcept:
        return self.sources.buffer.size // sizeof(Source) if self.texts is None else len(self.texts)

    cdef int add_to(self, Plan plan, size_t index, int sequence) except -1:
        if self.texts is None:
            return plan.add_text((<Source*>self.sources.buffer.data)[index], None, sequence, NO_WORD)
        return plan.add_text(source_of(self.texts[index]), self.texts[index], sequence, NO_WORD)


cdef inline long long offset_at(const Py_buffer* offsets, Py_ssize_t index) noexcept:
    return (<long long*>offsets.buf)[index] if offsets.itemsize == 8 else (<int*>offsets.buf)[index]


cdef Source next_slice(Source whole, Source previous, size_t start, size_t end, bint with_offsets) noexcept:
    """Offsets count characters, also where a source counts bytes."""
    cdef Source source = slice_of(whole, start, end)
    if start and whole.char_size == UTF8 and with_offsets:
        source.offset = previous.offset + count_chars(<const u8*>previous.data, previous.length)
    return source


@cython.final
cdef class Plan:
    """`cutter` finds the safe cuts, as `compile.cuts.Cutter` does. Without one, texts stay whole."""

    def __init__(self, Finisher finisher not None, cutter, bint add_special_tokens, bint detailed):
        self.finisher, self.cutter, self.add_special_tokens = finisher, cutter, add_special_tokens
        self.detailed, self.owners, self.long_texts = detailed, [], {}
        self.part_length = 0 if cutter is None else cutter.part_length

    def __dealloc__(self):
        release(&self.parts)

    cdef int add_input(self, tuple sequences, bint is_pretokenized) except -1:
        """One or two sequences, each a tuple of its one text or of its words."""
        cdef u32 sequence, word
        cdef tuple texts
        self.owners.append(sequences)
        self.open_row(len(sequences) == 2)
        for sequence, texts in enumerate(sequences):
            for word, text in enumerate(texts):
                self.add_text(source_of(text), text, sequence, word if is_pretokenized else NO_WORD)
        return self.close_row()

    cdef int add_columns(self, first, second) except -1:
        """The items of a `Column`, and those of a second for pairs, or None."""
        cdef Column texts = Column(first), pairs = None if second is None else Column(second)
        cdef size_t index
        if pairs is not None:
            check_paired(texts.count(), pairs.count())
        self.owners += [first, second]
        reserve(&self.parts, texts.count() * sizeof(Part))
        for index in range(texts.count()):
            self.open_row(pairs is not None)
            texts.add_to(self, index, 0)
            if pairs is not None:
                pairs.add_to(self, index, 1)
            self.close_row()
        return 0

    cdef void open_row(self, bint is_pair) noexcept:
        self.is_pair, self.row_is_new = is_pair, True
        self.has_pair |= is_pair
        self.has_single |= not is_pair

    cdef int close_row(self) except -1:
        if self.row_is_new:
            self.add_part(Part(source_of(""), 0, 0, 0, 0, NEW_TEXT, 0, self.is_pair, False, False, False))
        self.part(self.count() - 1).closes_row = True
        return 0

    cdef int add_text(self, Source source, text, int sequence, u32 word) except -1:
        """`text` is the source as a string, or None for UTF-8."""
        cdef Part part = Part(
            source, self.text_count, word, 0, 0, NEW_TEXT, sequence, self.is_pair, False, False, False
        )
        self.text_count += 1
        if 8 * source.length < self.part_length or self.cutter is None:
            return self.add_part(part)
        check_size(source.length)
        if text is None:
            text = PyMemoryView_FromMemory(<char*>source.data, source.length, PyBUF_READ)
        if self.may_stop_early(&part):
            self.long_texts[part.text], part.stops_early = text, True
            return self.add_part(part)
        cdef size_t start = 0, sought = self.part_length
        while sought + self.part_length // 2 < source.length:
            cut = self.cutter.cut_after(text, sought, self.detailed)
            if cut is not None:
                part.source = next_slice(source, part.source, start, cut[0], self.detailed)
                self.add_part(part)
                start, part.joint = cut
            sought = max(sought, start) + self.part_length
        part.source = next_slice(source, part.source, start, source.length, self.detailed)
        return self.add_part(part)

    cdef int add_part(self, Part part) except -1:
        part.opens_row, self.row_is_new = self.row_is_new, False
        self.characters += self.cost(&part)
        if not part.stops_early:
            self.longest_part = max(self.longest_part, part.source.length)
        return append(&self.parts, &part, sizeof(Part))

    cdef bint may_stop_early(self, const Part* part) except -1:
        """Whether any count of tokens over the budget gives the row that the text's true count would."""
        cdef size_t budget = self.budget(part)
        cdef int strategy = self.finisher.strategy
        if budget >= part.source.length // (4 * CHARS_PER_TOKEN) or part.word != NO_WORD:
            return False
        # Words are numbered from the start of the text.
        if self.finisher.cuts_left and self.detailed:
            return False
        # Of an odd budget, the odd token goes to the longer text. An error quotes the text that is not cut.
        if strategy == LONGEST_FIRST and part.is_pair and budget % 2:
            return False
        if strategy == (ONLY_FIRST if part.sequence else ONLY_SECOND):
            return False
        return self.cutter.never_fails

    cdef int end_of(self, const Part* part, size_t reach, Source* end) except -1:
        """The end that truncation keeps, from a cut about `reach` characters in. False if there is none."""
        cdef size_t length = part.source.length
        cdef bint keeps_tail = self.finisher.cuts_left
        cdef size_t sought = length - reach if keeps_tail else reach
        # A tail is only kept without offsets, and those of a head never depend on what follows.
        cut = self.cutter.cut_after(self.long_texts[part.text], sought, False)
        if cut is None:
            return False
        end[0] = slice_of(part.source, cut[0], length) if keeps_tail else slice_of(part.source, 0, cut[0])
        return True
