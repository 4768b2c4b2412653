"""Runs any regular chain of splits, in time that is linear in the text and with no branch that depends on it.

A backward pass gives each byte a state that sums up what follows it. A forward pass over those states marks
the bytes that start a piece. Each step of a pass waits for the one before, so a block is run in several lanes
at once. A lane guesses its first state from the bytes just before it, and is run again where that was wrong.
The lanes lie a fixed distance apart in the buffers, however full they are, which leaves the registers to
their states.
"""

cimport cython
from libc.stdint cimport uint16_t
from libc.string cimport memcpy, memset

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport Buffer, append_span, reserve, scratch, span_count
from lodestar.kernels.core.primitives cimport Span, bits_at_least, lowest_bit, u8, u32, u64
from lodestar.kernels.core.text cimport Text
from lodestar.kernels.core.utf8 cimport read_char
from lodestar.kernels.core.work cimport BACKWARD_STATES, BLOCK, CLASSES, MARKS, Work, spend
from lodestar.kernels.pretokenize.splitters cimport Splitter
from lodestar.kernels.pretokenize.starts cimport MAX_MASKS, Starts, add_ended, first_bits

cdef enum:
    # A character of several bytes has this plus its class in place of its first byte.
    LEAD = 0xC0
    # Added to a forward state: its byte starts a piece, and that piece is removed.
    STARTS = 0x80
    DROPPED = 0x40
    # Both passes keep their state on this symbol, as on any later byte of a character.
    FILLER = 0x80
    LANES = 8
    PITCH = BLOCK // LANES
    # The bytes from which a lane guesses. The real patterns nearly always agree after two characters.
    RUN_UP = 6

# How a block is dealt out: to one lane if it is short, and else to all.
ctypedef struct Layout:
    size_t lanes
    size_t length

# Each table has rows of 256. A backward state is the start of its row in both, so a step is one sum.
ctypedef fused State:
    uint16_t
    u8

ctypedef fused Symbol:
    u8
    uint16_t


cdef inline Layout layout_of(size_t size) noexcept nogil:
    return Layout(1, size) if size < 2 * RUN_UP * LANES else Layout(LANES, (size + LANES - 1) // LANES)


cdef inline size_t run_pass(const State* table, const Symbol* symbols, State* states, Layout layout,
                            size_t state) noexcept nogil:
    """Gives each symbol the state after it, and returns the last. The backward pass walks down."""
    cdef Py_ssize_t step = -1 if State is uint16_t else 1
    cdef Py_ssize_t length = layout.length, gap = PITCH * step, at, lane
    if layout.lanes == 1:
        for at in range(length):
            state = states[at * step] = table[state + symbols[at * step]]
        return state

    cdef size_t a = state, b = state, c = state, d = state, e = state, f = state, g = state, h = state
    cdef const Symbol* near = symbols + (length - RUN_UP) * step
    for _ in range(RUN_UP):
        b, c, d = table[b + near[0]], table[c + near[gap]], table[d + near[2 * gap]]
        e, f = table[e + near[3 * gap]], table[f + near[4 * gap]]
        g, h = table[g + near[5 * gap]], table[h + near[6 * gap]]
        near += step
    cdef size_t[LANES] guesses = [a, b, c, d, e, f, g, h]
    cdef State* out = states
    near = symbols
    for _ in range(length):
        out[0] = a = table[a + near[0]]
        out[gap] = b = table[b + near[gap]]
        out[2 * gap] = c = table[c + near[2 * gap]]
        out[3 * gap] = d = table[d + near[3 * gap]]
        out[4 * gap] = e = table[e + near[4 * gap]]
        out[5 * gap] = f = table[f + near[5 * gap]]
        out[6 * gap] = g = table[g + near[6 * gap]]
        out[7 * gap] = h = table[h + near[7 * gap]]
        near, out = near + step, out + step

    for lane in range(LANES):
        if state != guesses[lane]:
            at = 0
            while at != length * step and table[state + symbols[at]] != states[at]:
                state = states[at] = table[state + symbols[at]]
                at += step
        state = states[(length - 1) * step]
        symbols, states = symbols + gap, states + gap
    return state


@cython.final
cdef class Automaton(Splitter):
    """From the `ScannerTables` of a chain, whose limits are those of these tables.

    Each backward state has a twin, which stands on the later bytes of a character. There the forward pass
    keeps its state and marks nothing.
    """

    cdef CodeTable classes
    cdef uint16_t* backward
    cdef u8* forward
    cdef size_t end_state, start_state
    cdef bint drops

    def __init__(self, tables):
        cdef size_t count = len(tables.forward), state, symbol, row
        self.classes = CodeTable(tables.ranges, tables.default_class)
        self.backward = <uint16_t*>self.table(count * 512 * sizeof(uint16_t))
        self.forward = <u8*>self.table(count * 512)
        flags = [(0, STARTS, STARTS | DROPPED)[mark] for mark in tables.marks]
        self.end_state, self.start_state = tables.end_state * 512, tables.start_state
        self.drops = STARTS | DROPPED in flags
        cdef list backward = tables.backward
        for state in range(count):
            row = state * 512
            for symbol in range(LEAD + len(backward)):
                if 0x80 <= symbol < LEAD:
                    self.backward[row + symbol] = row + 256
                else:
                    kind = symbol - LEAD if symbol >= LEAD else self.classes.get(symbol)
                    self.backward[row + symbol] = 512 * <size_t>backward[kind][state]
            memcpy(self.backward + row + 256, self.backward + row, 256 * sizeof(uint16_t))
            for before, after in enumerate(tables.forward[state]):
                for flag in (0, STARTS, STARTS | DROPPED):
                    self.forward[row + (before | flag)] = after | flags[after]
                    self.forward[row + 256 + (before | flag)] = before

    cdef inline void classify(self, const u8* text, size_t size, u8* symbols) noexcept nogil:
        cdef size_t at, lead
        cdef u32 width
        cdef u64 leads
        for at in range(0, size, 64):
            memcpy(symbols + at, text + at, 64)
            leads = first_bits(bits_at_least(text + at, LEAD), size - at)
            while leads:
                lead, leads = at + lowest_bit(leads), leads & (leads - 1)
                symbols[lead] = LEAD + self.classes.get(read_char(text + lead, &width))

    cdef int look_ahead(self, const u8* text, size_t size, uint16_t* ahead, Work* work) except -1 nogil:
        """The backward pass. Each block's states lie in its lanes."""
        cdef u8* symbols = <u8*>scratch(&work.buffers[<int>CLASSES], BLOCK)
        cdef size_t at, lane, count = 0, last, state = self.end_state
        cdef Layout layout
        while size:
            at = (size - 1) // BLOCK * BLOCK
            layout = layout_of(size - at)
            for lane in range(layout.lanes):
                count = min(layout.length, size - at - lane * layout.length)
                self.classify(text + at + lane * layout.length, count, symbols + lane * PITCH)
            last = (layout.lanes - 1) * PITCH
            memset(symbols + last + count, FILLER, LANES)
            last += layout.length - 1
            state = run_pass(self.backward, symbols + last, ahead + at + last, layout, state)
            spend(work, size - at)
            size = at
        return 0

    cdef int scan(self, const u8* text, Span piece, Buffer* out, Work* work) except -1 nogil:
        cdef size_t block, at, size, end = piece.end - piece.start, state = self.start_state
        cdef uint16_t* ahead = <uint16_t*>scratch(
            &work.buffers[<int>BACKWARD_STATES], (end + BLOCK) * sizeof(uint16_t)
        )
        cdef u8* marks = <u8*>scratch(&work.buffers[<int>MARKS], BLOCK)
        cdef Open open = Open(piece.start, False)
        cdef Layout layout
        self.look_ahead(text + piece.start, end, ahead, work)
        for block in range((end + BLOCK - 1) // BLOCK):
            at = block * BLOCK
            size = min(end - at, <size_t>BLOCK)
            layout = layout_of(size)
            state = run_pass(self.forward, ahead + at, marks, layout, state)
            if at == 0:
                open.is_dropped, marks[0] = marks[0] & DROPPED, 0
            add_pieces(marks, layout, piece.start + at, self.drops, &open, out)
            spend(work, size)
        return 0 if open.is_dropped else append_span(out, open.start, piece.end)

    cdef int apply(self, Text* text, const Buffer* pieces, Buffer* out, Work* work) except -1 nogil:
        cdef size_t index
        for index in range(span_count(pieces)):
            self.scan(text.data, (<const Span*>pieces.data)[index], out, work)
        return 0


# The piece whose end is yet to come.
ctypedef struct Open:
    u32 start
    bint is_dropped


cdef inline int add_pieces(const u8* marks, Layout layout, u32 base, bint drops, Open* open,
                           Buffer* out) except -1 nogil:
    """Ends the open piece at each mark of a block, and opens the next."""
    cdef Starts found[<int>MAX_MASKS]
    cdef size_t lane, at, count = 0
    cdef const u8* lane_marks
    cdef Starts starts
    for lane in range(layout.lanes):
        lane_marks = marks + lane * PITCH
        for at in range(0, layout.length, 64):
            starts.base = base + lane * layout.length + at
            starts.bits = first_bits(bits_at_least(lane_marks + at, STARTS), layout.length - at)
            if drops:
                add_kept(lane_marks + at, starts, open, out)
            else:
                found[count] = starts
                count += 1
    return add_ended(found, count, &open.start, out)


cdef inline int add_kept(const u8* marks, Starts starts, Open* open, Buffer* out) except -1 nogil:
    """For a chain that removes some of its pieces."""
    cdef Span* spans = <Span*>reserve(out, 64 * sizeof(Span))
    cdef Open last = open[0]
    cdef u32 at
    while starts.bits:
        at, starts.bits = lowest_bit(starts.bits), starts.bits & (starts.bits - 1)
        spans[0] = Span(last.start, starts.base + at)
        spans += not last.is_dropped
        last = Open(starts.base + at, marks[at] & DROPPED)
    open[0] = last
    out.size = <u8*>spans - out.data
    return 0
