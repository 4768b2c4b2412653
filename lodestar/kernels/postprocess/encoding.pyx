"""One encoded input. It holds flat entries, and makes Python objects only for the fields that are read."""

cimport cython
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF
from libc.string cimport memmove

from lodestar.kernels.core.memory cimport append, extend, release

from lodestar.arguments import MAX_PADDED_LENGTH, is_left, whole_number
from lodestar.errors import InputValueError


cdef int check_stride(size_t length, size_t stride) except -1:
    if stride >= length:
        raise InputValueError(
            f"The stride of {stride} is not below the {length} tokens that truncation leaves for this text, "
            "so its windows would never advance. Lower the stride or raise max_length."
        )
    return 0


@cython.final
@cython.no_gc
@cython.freelist(16)
cdef class Encoding:
    """The tokens of a text or a pair. Offsets count characters of the text that a token came from."""

    def __dealloc__(self):
        release(&self.entries)

    def __len__(self):
        return self.count()

    def __repr__(self):
        return f"Encoding(num_tokens={self.count()})"

    @property
    def ids(self):
        cdef size_t index
        cdef list ids = PyList_New(self.count())
        for index in range(self.count()):
            id = <object>self.entry(index).id
            Py_INCREF(id)
            PyList_SET_ITEM(ids, index, id)
        return ids

    @property
    def tokens(self):
        cdef size_t index
        return [self.token(index) for index in range(self.count())]

    @property
    def offsets(self):
        cdef size_t index
        return [(self.entry(index).start, self.entry(index).end) for index in range(self.count())]

    @property
    def word_ids(self):
        cdef size_t index
        return [
            None if self.entry(index).word == NO_WORD else self.entry(index).word
            for index in range(self.count())
        ]

    @property
    def words(self):
        """The older name of `word_ids`."""
        return self.word_ids

    @property
    def type_ids(self):
        cdef size_t index
        return [self.entry(index).type_id for index in range(self.count())]

    @property
    def attention_mask(self):
        cdef size_t index
        return [self.entry(index).attended for index in range(self.count())]

    @property
    def special_tokens_mask(self):
        cdef size_t index
        return [self.entry(index).special for index in range(self.count())]

    @property
    def overflowing(self):
        return [(<Encoding>window).copy(True) for window in self.overflow or ()]

    @property
    def n_sequences(self):
        return len(self.ranges()) or 1

    @property
    def sequence_ids(self):
        result = [None] * self.count()
        for sequence in range(self.n_sequences):
            first, last = self.range_of(sequence)
            result[first:last] = [sequence] * (last - first)
        return result

    def set_sequence_id(self, sequence_id):
        self.mark_sequence(whole_number("sequence_id", sequence_id), 0, self.count())

    def token_to_sequence(self, token_index):
        if whole_number("token_index", token_index) > self.count():
            return None
        cdef dict ranges = self.ranges()
        if not ranges:
            return 0
        for sequence, (first, last) in ranges.items():
            if first <= token_index < last:
                return sequence
        return None

    def token_to_chars(self, token_index):
        if self.token_to_sequence(token_index) is None or token_index == self.count():
            return None
        return self.entry(token_index).start, self.entry(token_index).end

    def token_to_word(self, token_index):
        if self.token_to_chars(token_index) is None or self.entry(token_index).word == NO_WORD:
            return None
        return self.entry(token_index).word

    def word_to_tokens(self, word_index, sequence_index=0):
        cdef size_t index, first, last, word = whole_number("word_index", word_index)
        first, last = self.range_of(sequence_index)
        found = []
        for index in range(first, min(last, self.count())):
            if self.entry(index).word == word:
                found.append(index)
            elif word < self.entry(index).word != NO_WORD:
                break
        return (found[0], found[len(found) - 1] + 1) if found else None

    def word_to_chars(self, word_index, sequence_index=0):
        tokens = self.word_to_tokens(word_index, sequence_index)
        return tokens and (self.entry(tokens[0]).start, self.entry(tokens[1] - 1).end)

    def char_to_token(self, char_pos, sequence_index=0):
        cdef size_t index, first, last, position = whole_number("char_pos", char_pos)
        first, last = self.range_of(sequence_index)
        for index in range(first, min(last, self.count())):
            if self.entry(index).start <= position < self.entry(index).end:
                return index
        return None

    def char_to_word(self, char_pos, sequence_index=0):
        token = self.char_to_token(char_pos, sequence_index)
        return None if token is None else self.token_to_word(token)

    def truncate(self, max_length, stride=0, direction="right"):
        """Keeps one window of `max_length` tokens, and moves the other windows to `overflowing`."""
        self.shorten(whole_number("max_length", max_length), whole_number("stride", stride),
                     is_left(direction))

    def pad(self, length, direction="right", pad_id=0, pad_type_id=0, str pad_token not None="[PAD]"):
        self.lengthen(
            whole_number("length", length, MAX_PADDED_LENGTH), is_left(direction),
            whole_number("pad_id", pad_id, NO_WORD), whole_number("pad_type_id", pad_type_id, NO_WORD),
            pad_token,
        )

    @staticmethod
    def merge(encodings, growing_offsets=True):
        cdef Encoding merged = new_encoding()
        for encoding in encodings:
            if encoding is None:
                raise InputValueError("Encoding.merge takes encodings, not None.")
            merged.absorb(encoding, growing_offsets)
        return merged

    def __reduce__(self):
        rows = zip(
            self.ids, self.tokens, self.offsets, self.word_ids, self.type_ids, self.special_tokens_mask,
            self.attention_mask,
        )
        return Encoding, (), (list(rows), self.overflowing, self.ranges())

    def __setstate__(self, state):
        rows, overflow, ranges = state
        cdef Entry entry
        for id, token, (start, end), word, type_id, special, attended in rows:
            word = NO_WORD if word is None else word
            entry = Entry(id, start, end, word, type_id, self.new_label(token), special, attended)
            append(&self.entries, &entry, sizeof(Entry))
        self.overflow = [<Encoding?>window for window in overflow]
        for sequence, (first, last) in (ranges or {}).items():
            self.mark_sequence(sequence, first, last)

    cdef u32 new_label(self, str text) except 0:
        if self.labels is None:
            self.labels = []
        self.labels.append(text)
        return len(self.labels)

    cdef str token(self, size_t index):
        cdef Entry* entry = self.entry(index)
        return self.labels[entry.label - 1] if entry.label else self.vocabulary.token(entry.id)

    cdef int add_special(self, u32 id, str text, u32 type_id, bint attended, size_t repeats) except -1:
        cdef Entry entry = Entry(id, 0, 0, NO_WORD, type_id, self.new_label(text), True, attended)
        cdef Entry* added = <Entry*>extend(&self.entries, repeats * sizeof(Entry))
        cdef size_t index
        for index in range(repeats):
            added[index] = entry
        return 0

    cdef int take(self, Encoding other, size_t first, size_t last) except -1:
        """Appends some entries of another encoding."""
        cdef size_t index, place = self.count()
        append(&self.entries, other.entries.data + first * sizeof(Entry) if last else NULL,
               (last - first) * sizeof(Entry))
        if self.vocabulary is None:
            self.vocabulary = other.vocabulary
        cdef bint foreign = self.vocabulary is not other.vocabulary
        if foreign or other.labels is not None:
            for index in range(first, last):
                if foreign or other.entry(index).label:
                    self.entry(place + index - first).label = self.new_label(other.token(index))
        return 0

    cdef Encoding copy(self, bint deep):
        cdef Encoding result = new_encoding()
        result.take(self, 0, self.count())
        result.copy_marks(self, 0)
        result.overflow = self.overflowing if deep and self.overflow else self.overflow
        return result

    cdef int absorb(self, Encoding other, bint growing_offsets) except -1:
        """Appends another encoding. The overflow becomes every other pairing of the two sides' windows."""
        cdef Encoding joined
        if self.overflow or other.overflow:
            theirs = other.overflow or []
            pairings = [(mine, second) for mine in self.overflow or () for second in [other, *theirs]]
            windows = []
            for mine, second in pairings + [(self, second) for second in theirs]:
                joined = (<Encoding>mine).copy(False)
                joined.absorb(second, growing_offsets)
                windows.append(joined)
            self.overflow = windows
        cdef size_t index, place = self.count()
        cdef u32 shift = self.entry(place - 1).end if growing_offsets and place else 0
        self.copy_marks(other, place)
        self.take(other, 0, other.count())
        for index in range(place, self.count() if shift else 0):
            self.entry(index).start += shift
            self.entry(index).end += shift
        return 0

    cdef int mark_sequence(self, size_t sequence, size_t first, size_t last) except -1:
        if sequence == 0:
            self.has_first_range, self.first_range[0], self.first_range[1] = True, first, last
            return 0
        if self.other_ranges is None:
            self.other_ranges = {}
        self.other_ranges[sequence] = (first, last)
        return 0

    cdef int copy_marks(self, Encoding other, size_t shift) except -1:
        if other.has_first_range:
            self.mark_sequence(0, other.first_range[0] + shift, other.first_range[1] + shift)
        if other.other_ranges is not None:
            for sequence, (first, last) in list(other.other_ranges.items()):
                self.mark_sequence(sequence, first + shift, last + shift)
        return 0

    cdef dict ranges(self):
        ranges = {0: (self.first_range[0], self.first_range[1])} if self.has_first_range else {}
        if self.other_ranges is not None:
            ranges.update(self.other_ranges)
        return ranges

    cdef void set_type(self, u32 type_id) noexcept:
        cdef size_t index
        for index in range(self.count()):
            self.entry(index).type_id = type_id

    cdef tuple range_of(self, object sequence):
        return self.ranges().get(sequence, (0, self.count()))

    cdef int shorten(self, size_t length, size_t stride, bint left) except -1:
        cdef size_t skipped = 0, count = self.count(), reach
        if length >= count:
            return 0
        cdef Encoding window
        windows = []
        if length == 0:
            windows = [new_encoding(), self.copy(False)]
        else:
            check_stride(length, stride)
            while skipped + stride < count:
                reach = min(count, skipped + length)
                window = new_encoding()
                window.take(self, count - reach if left else skipped, count - skipped if left else reach)
                windows.append(window)
                skipped += length - stride
        window = windows.pop(0)
        self.entries, window.entries = window.entries, self.entries
        self.labels, self.overflow = window.labels, windows
        self.has_first_range, self.other_ranges = False, None
        return 0

    cdef int lengthen(self, size_t length, bint left, u32 id, u32 type_id, str text) except -1:
        for window in self.overflow or ():
            (<Encoding>window).lengthen(length, left, id, type_id, text)
        cdef size_t index, count = self.count()
        if count >= length:
            return 0
        self.add_special(id, text, type_id, False, length - count)
        cdef Entry padding = self.entry(count)[0]
        if left:
            memmove(self.entry(length - count), self.entry(0), count * sizeof(Entry))
            for index in range(length - count):
                self.entry(index)[0] = padding
            self.copy_marks(self, length - count)
        return 0
