# Tokens as columns: always their ids, and on request the rest. Every result is a stretch of such columns.

from libc.string cimport memcpy

from lodestar.kernels.core.memory cimport Buffer, append, append_u32, extend, release
from lodestar.kernels.core.primitives cimport load32, u8, u32
from lodestar.kernels.core.text cimport check_size
from lodestar.kernels.core.vocabulary cimport Name, Vocabulary

cdef extern from *:
    const u32 NO_WORD "UINT32_MAX"

ctypedef struct Detail:
    u32 start
    u32 end
    u32 word
    u32 type_id
    # 0 if the vocabulary spells the token, else one more than where its own spelling starts.
    u32 label
    u8 special
    u8 attended

ctypedef struct Columns:
    Buffer ids
    # Both stay empty unless `detailed`. A spelling is a size and then bytes.
    Buffer details
    Buffer spellings
    bint detailed


cdef inline size_t count_of(const Columns* tokens) noexcept nogil:
    return tokens.ids.size // sizeof(u32)


cdef inline u32 id_at(const Columns* tokens, size_t index) noexcept nogil:
    return (<u32*>tokens.ids.data)[index]


cdef inline Detail* detail_at(const Columns* tokens, size_t index) noexcept nogil:
    return <Detail*>tokens.details.data + index


cdef inline Name own_spelling(const Columns* tokens, u32 label) noexcept nogil:
    return Name(tokens.spellings.data + label + 3, load32(tokens.spellings.data + label - 1))


cdef inline Name spelling_at(const Columns* tokens, size_t index, Vocabulary vocabulary) noexcept nogil:
    cdef u32 label = detail_at(tokens, index).label
    return own_spelling(tokens, label) if label else vocabulary.name(id_at(tokens, index))


cdef inline u32 add_spelling(Columns* tokens, Name spelling) except 0 nogil:
    """Returns its label."""
    cdef size_t label = tokens.spellings.size + 1
    check_size(label)
    append_u32(&tokens.spellings, spelling.size)
    append(&tokens.spellings, spelling.data, spelling.size)
    return label


cdef inline void keep_first(Columns* tokens, size_t count) noexcept nogil:
    tokens.ids.size = count * sizeof(u32)
    tokens.details.size = count * sizeof(Detail) * tokens.detailed


cdef inline void empty_columns(Columns* tokens, bint detailed) noexcept nogil:
    tokens.ids.size = tokens.details.size = tokens.spellings.size = 0
    tokens.detailed = detailed


cdef inline void release_columns(Columns* tokens) noexcept nogil:
    release(&tokens.ids)
    release(&tokens.details)
    release(&tokens.spellings)


cdef inline int copy_tokens(Columns* out, const Columns* tokens, size_t first, size_t count) except -1 nogil:
    """Appends a stretch of other columns, which must have all that `out` has."""
    if count == 0:
        return 0
    append(&out.ids, <u32*>tokens.ids.data + first, count * sizeof(u32))
    if not out.detailed:
        return 0
    cdef size_t index
    cdef Detail* details = <Detail*>extend(&out.details, count * sizeof(Detail))
    memcpy(details, detail_at(tokens, first), count * sizeof(Detail))
    for index in range(count if tokens.spellings.size else 0):
        if details[index].label:
            details[index].label = add_spelling(out, own_spelling(tokens, details[index].label))
    return 0


cdef inline int repeat_token(Columns* out, const Columns* token, size_t count) except -1 nogil:
    if count == 0:
        return 0
    copy_tokens(out, token, 0, 1)
    cdef size_t index
    cdef u32 id = id_at(token, 0)
    cdef u32* ids = <u32*>extend(&out.ids, (count - 1) * sizeof(u32))
    for index in range(count - 1):
        ids[index] = id
    if not out.detailed:
        return 0
    cdef Detail* details = <Detail*>extend(&out.details, (count - 1) * sizeof(Detail)) - 1
    cdef Detail detail = details[0]
    for index in range(1, count):
        details[index] = detail
    return 0


cdef inline Py_ssize_t copy_padded(Columns* out, const Columns* tokens, size_t first, size_t count,
                                   const Columns* pad, size_t length, bint left) except -1 nogil:
    """Appends a stretch, filled up to `length` with the one token in `pad`. Returns how many went first."""
    cdef size_t missing = length - min(length, count), before = missing if left else 0
    repeat_token(out, pad, before)
    copy_tokens(out, tokens, first, count)
    repeat_token(out, pad, missing - before)
    return before
