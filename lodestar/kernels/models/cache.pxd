from lodestar.kernels.core.memory cimport Block, Buffer
from lodestar.kernels.core.primitives cimport NONE, Span, u8, u32, u64
from lodestar.kernels.core.work cimport GROUP, Work
from lodestar.kernels.models.model cimport Model, Token

cdef enum:
    # In a packed token's top byte: its start and end follow as two more cells.
    UNPACKED = 0xFF
    MAX_GAPS = 96

# A short piece is its own key, filled up with 0xFF, which UTF-8 never holds. A long one is a hash and a size.
ctypedef struct Key:
    u64 low
    u64 high

ctypedef struct Slot:
    Key key
    # Up to three cells of result. Else the place in the arena of the result, and of a long piece's text.
    u32 cells[3]
    u32 count

# Where in the output a waiting piece's result belongs, in cells.
ctypedef struct Gap:
    size_t place
    u32 piece

ctypedef struct Cache:
    # Whether its results are packed tokens, and not ids.
    bint full
    Slot* slots
    u32 bits
    u32 used
    u64 asked
    Buffer table
    Buffer arena
    # The new pieces that wait for the model: their text, their ranges in it, and their slots or NULL.
    Buffer waiting_text
    Span waiting[<int>GROUP]
    Slot* waiting_slots[<int>GROUP]
    Gap gaps[<int>MAX_GAPS]
    u32 waiting_count
    u32 gap_count

cdef void clear(Cache* cache) noexcept nogil
cdef Block find_seeds(Model model, Work* work)
cdef int add_pieces(Model model, Cache* cache, const u8* text, const Span* pieces, size_t count, Buffer* out,
                    Work* work) except -1 nogil
cdef int fill_gaps(Model model, Cache* cache, Buffer* out, Work* work) except -1 nogil


cdef inline u32* pack(u32* cells, Token token, u32 previous_end) noexcept nogil:
    """Most tokens start where the last one ended and are short. Those take one cell: a size above an id."""
    if token.start == previous_end and 0 < token.end - token.start < UNPACKED:
        cells[0] = (token.end - token.start) << 24 | token.id
        return cells + 1
    cells[0], cells[1], cells[2] = <u32>UNPACKED << 24 | token.id, token.start, token.end
    return cells + 3


cdef inline const u32* unpack(const u32* cells, Token* token) noexcept nogil:
    """Turns the previous token into the next."""
    if cells[0] >> 24 == UNPACKED:
        token[0] = Token(cells[0] & NONE, cells[1], cells[2])
        return cells + 3
    token[0] = Token(cells[0] & NONE, token.end, token.end + (cells[0] >> 24))
    return cells + 1
