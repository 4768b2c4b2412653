cimport cython

from lodestar.kernels.core.memory cimport Block
from lodestar.kernels.core.primitives cimport NONE, Span, pick, u8, u32

ctypedef struct Node:
    # The child for byte b is at base + b. No two nodes share a base, except that leaves have 0.
    u32 base
    # The id of the token that ends here, or NONE, above the byte that leads here.
    u32 label

ctypedef struct Match:
    u32 id
    u32 end


@cython.final
cdef class Trie:
    cdef Block storage
    cdef const Node* nodes
    cdef u32 root

    cdef size_t longest_all(self, u32 base, const u8* text, const Span* places, size_t count,
                            Match* found) noexcept nogil

    cdef inline bint starts_with(self, u8 byte) noexcept nogil:
        return <u8>self.nodes[self.root + byte].label == byte

    cdef inline u32 longest(self, u32 base, const u8* text, u32 size, u32* id) noexcept nogil:
        """The length of the longest token that `text` starts with, going on from `base`. 0 if none."""
        cdef u32 at, length = 0, found = id[0], is_token
        cdef Node node
        for at in range(size):
            node = self.nodes[base + text[at]]
            if <u8>node.label != text[at]:
                break
            # Without a branch, since tokens end at random.
            is_token = -<u32>(node.label >> 8 != NONE)
            found, length = pick(is_token, node.label >> 8, found), pick(is_token, at + 1, length)
            base = node.base
        id[0] = found
        return length
