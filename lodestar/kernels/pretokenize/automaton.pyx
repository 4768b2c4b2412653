"""Runs any regular chain of splits, in time that is linear in the text and with no branch that depends on it.

A backward pass gives each byte a state that sums up what follows it. A forward pass over those states marks
the bytes that start a piece. Each step of a pass waits for the one before, so a block is run in several lanes
at once. A lane guesses its first state from the bytes just before it, and is run again where that was wrong.
"""

cimport cython
from libc.stdint cimport uint16_t
from libc.string cimport memcpy

from lodestar.kernels.core.codetable cimport CodeTable
from lodestar.kernels.core.memory cimport Buffer, append_span, reserve, scratch, span_count
from lodestar.kernels.core.primitives cimport Span, bits_at_least, lowest_bit, u8, u32, u64
from lodestar.kernels.core.text cimport Text
from lodestar.kernels.core.utf8 cimport read_char
from lodestar.kernels.core.work cimport BACKWARD_STATES, BLOCK, CLASSES, MARKS, Work, spend
from lodestar.kernels.pretokenize.splitters cimport Splitter

cdef enum:
    # A character of several bytes has this plus its class in place of its first byte.
    LEAD = 0xC0
    # Added to a forward state: its byte starts a piece, and that piece is removed.
    STARTS = 0x80
    DROPPED = 0x40
    LANES = 6
    # The bytes from which a lane guesses. The real patterns nearly always agree after two characters.
    RUN_UP = 6

# Each table has rows of 256. A backward state is the start of its row in both, so a step is one sum.
ctypedef fused State:
    uint16_t
    u8

ctypedef fused Symbol:
    u8
    uint16_t


cdef inline size_t run_lane(const State* table, const Symbol* symbols, State* states, Py_ssize_t count,
                            Py_ssize_t step, size_t state) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(count):
        state = table[state + symbols[index * step]]
        states[index * step] = state
    return state


cdef inline size_t run_pass(const State* table, const Symbol* symbols, State* states, Py_ssize_t count,
                            size_t state) noexcept nogil:
    """Gives each symbol the state after it, and returns the last. The backward pass walks down."""
    cdef Py_ssize_t step = -1 if State is uint16_t else 1
    cdef Py_ssize_t length = count // LANES, gap = length * step, at, lane
    if length < 2 * RUN_UP:
        return run_lane(table, symbols, states, count, step, state)
    cdef size_t first = state, second = state, third = state, fourth = state, fifth = state, sixth = state
    cdef const Symbol* near = symbols - RUN_UP * step
    for _ in range(RUN_UP):
        second, third = table[second + near[gap]], table[third + near[2 * gap]]
        fourth, fifth = table[fourth + near[3 * gap]], table[fifth + near[4 * gap]]
        sixth = table[sixth + near[5 * gap]]
        near += step
    cdef size_t guesses[LANES]
    guesses[1], guesses[2], guesses[3], guesses[4], guesses[5] = second, third, fourth, fifth, sixth
    cdef State* out = states
    for _ in range(length):
        first, second = table[first + near[0]], table[second + near[gap]]
        third, fourth = table[third + near[2 * gap]], table[fourth + near[3 * gap]]
        fifth, sixth = table[fifth + near[4 * gap]], table[sixth + near[5 * gap]]
        out[0], out[gap], out[2 * gap] = first, second, third
        out[3 * gap], out[4 * gap], out[5 * gap] = fourth, fifth, sixth
        near, out = near + step, out + step

    for lane in range(1, LANES):
        at = lane * gap
        state = states[at - step]
        if state != guesses[lane]:
            while at != (lane + 1) * gap and table[state + symbols[at]] != states[at]:
                state = states[at] = table[state + symbols[at]]
                at += step
    at = LANES * gap
    return run_lane(table, symbols + at, states + at, count - LANES * length, step, states[at - step])


cdef inline u64 first_bits(u64 bits, size_t count) noexcept nogil:
    return bits if count >= 64 else bits & ((1ULL << count) - 1)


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

    cdef int scan(self, const u8* text, Span piece, Buffer* out, Work* work) except -1 nogil:
        cdef size_t at, size, end = piece.end - piece.start, state = self.end_state
        cdef uint16_t* ahead = <uint16_t*>scratch(&work.buffers[<int>BACKWARD_STATES], end * sizeof(uint16_t))
        cdef u8* symbols = <u8*>scratch(&work.buffers[<int>CLASSES], BLOCK)
        cdef u8* marks = <u8*>scratch(&work.buffers[<int>MARKS], BLOCK)
        at = end
        while at:
            size = min(at, <size_t>BLOCK)
            self.classify(text + piece.start + at - size, size, symbols)
            state = run_pass(self.backward, symbols + size - 1, ahead + at - 1, size, state)
            spend(work, size)
            at -= size

        state = self.start_state
        cdef Open open = Open(piece.start, False)
        while at < end:
            size = min(end - at, <size_t>BLOCK)
            state = run_pass(self.forward, ahead + at, marks, size, state)
            if at == 0:
                open.is_dropped, marks[0] = marks[0] & DROPPED, 0
            add_pieces(marks, size, piece.start + at, self.drops, &open, out)
            spend(work, size)
            at += size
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


cdef inline int add_pieces(const u8* marks, size_t size, u32 base, bint drops, Open* open,
                           Buffer* out) except -1 nogil:
    """Ends the open piece at each mark, and opens the next."""
    cdef Span* spans = <Span*>reserve(out, (size + 1) * sizeof(Span))
    cdef u32 start = open.start, end
    cdef bint is_dropped = open.is_dropped
    cdef size_t at
    cdef u64 starts
    for at in range(0, size, 64):
        starts = first_bits(bits_at_least(marks + at, STARTS), size - at)
        while starts and drops:
            end, starts = base + at + lowest_bit(starts), starts & (starts - 1)
            spans[0] = Span(start, end)
            spans += not is_dropped
            start, is_dropped = end, marks[end - base] & DROPPED
        while starts:
            end, starts = base + at + lowest_bit(starts), starts & (starts - 1)
            spans[0] = Span(start, end)
            spans, start = spans + 1, end
    open[0] = Open(start, is_dropped)
    out.size = <u8*>spans - out.data
    return 0
