"""The chain of post-processors, and the frames by which threads apply it without the GIL.

What the chain does to a text does not depend on the text's tokens. So it runs once on stand-ins of one token
each, and what comes out is the frame of every row: [CLS] A [SEP] for BERT.
"""

cimport cython

from lodestar.kernels.postprocess.columns cimport NO_WORD, Detail
from lodestar.kernels.postprocess.encoding cimport new_encoding
from lodestar.kernels.postprocess.processors cimport (
    SPARES_FIRST_TOKEN, SPARES_TEXT_START, Processor, TrimOffsets
)


@cython.final
cdef class Frame(Kernel):
    """A text's stand-in has that text's number as its id, and as its word an index into `trims`."""

    def __init__(self, Encoding stand_in not None, list trims not None):
        self.stand_in, self.trims, self.count = stand_in, trims, stand_in.count()
        self.items = <Item*>self.table(self.count * sizeof(Item))
        places = []
        for index, id in enumerate(stand_in.ids):
            detail = stand_in.detail(index)
            self.items[index] = Item(SPECIAL, detail.type_id, NULL, 0)
            if detail.word != NO_WORD:
                trimming = trims[detail.word]
                self.items[index] = Item(id, detail.type_id, <bytes>trimming, len(trimming))
                places.append(index)
        self.lead = min(places, default=self.count)
        self.in_place = len(places) == 1 and self.items[self.lead].sequence == 0

    def ranges(self, size_t first, size_t second, size_t shift):
        """The range of each sequence in a row whose texts have these lengths, after `shift` of padding."""
        cdef size_t index
        starts = [shift]
        for index in range(self.count):
            starts.append(starts[index] + (first, second, 1)[self.items[index].sequence])
        ranges = self.stand_in.ranges()
        return {sequence: (starts[start], starts[end]) for sequence, (start, end) in ranges.items()}


cdef Encoding stand_in_for(u32 sequence):
    cdef Encoding stand_in = new_encoding()
    stand_in.add_token(sequence, "", Detail(0, 0, 0, sequence, 0, False, True))
    return stand_in


cdef int note_trimming(list stand_ins, int spares, list trims) except -1:
    """Gives each text a new entry in `trims`: its last one, and this trimming."""
    cdef Encoding part
    cdef size_t index
    for part in stand_ins:
        for index in range(part.count()):
            if part.detail(index).word != NO_WORD:
                here = SPARES_TEXT_START if index and spares == SPARES_FIRST_TOKEN else spares
                trims.append(trims[part.detail(index).word] + bytes([here]))
                part.detail(index).word = len(trims) - 1
    return 0


@cython.final
cdef class PostProcessor:
    """`processors` is None without such a stage. `added` counts their tokens for a text and a pair."""

    def __init__(self, tuple processors=None, added=(0, 0)):
        self.processors, self.added, self.frames = processors, added, [None] * 4

    cdef Encoding process(self, Encoding first, Encoding second, bint add_special_tokens, list trims=None):
        """Takes both encodings over. `second` may be None. With `trims`, they are stand-ins."""
        if self.processors is None and second is None:
            return first
        cdef list encodings = [first] if second is None else [first, second]
        cdef Encoding encoding, window
        for sequence, encoding in enumerate(encodings):
            encoding.mark_sequence(sequence, 0, encoding.count())
            if self.processors is not None:
                encoding.set_type(sequence)
                for window in encoding.overflow or ():
                    window.mark_sequence(sequence, 0, window.count())
        for processor in self.processors or ():
            if trims is not None and isinstance(processor, TrimOffsets):
                note_trimming(encodings, (<TrimOffsets>processor).spares, trims)
            encodings = (<Processor>processor).process(encodings, add_special_tokens)
        cdef Encoding joined = new_encoding()
        for encoding in encodings:
            joined.absorb(encoding, False)
        return joined

    cdef Frame frame(self, bint is_pair, bint add_special_tokens):
        """Learnt when first due, since a template may be sound for one text and faulty for a pair."""
        cdef int number = 2 * is_pair + add_special_tokens
        if self.frames[number] is None:
            trims = [b""]
            second = stand_in_for(1) if is_pair else None
            stand_in = self.process(stand_in_for(0), second, add_special_tokens, trims)
            self.frames[number] = Frame(stand_in, trims)
        return <Frame>self.frames[number]
