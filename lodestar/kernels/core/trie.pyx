"""A double-array trie over UTF-8: one load for each byte."""

cimport cython
from libc.string cimport memcpy, memset

from lodestar.kernels.core.memory cimport Buffer, extend, scratch
from lodestar.kernels.core.primitives cimport load64, lowest_bit, u64
from lodestar.kernels.core.vocabulary cimport Name, Vocabulary
from lodestar.kernels.core.work cimport GROUP

cdef enum:
    # No byte of UTF-8, so a vacant node matches nothing.
    VACANT = 0xFF
    # How far behind the last node a free place is sought. Looking further packs no better.
    SEARCH_WINDOW = 384
    FEW = 24

ctypedef struct Key:
    const u8* rest
    u32 size
    u32 id

# The keys from `first` to `last` share the path to `node`.
ctypedef struct Branch:
    u32 node
    u32 first
    u32 last


cdef inline int next_byte(const Key* key) noexcept nogil:
    return key.rest[0] if key.size else -1


cdef void sort_by_next_byte(Key* keys, u32 count, Key* spare) noexcept nogil:
    """Stable, with the keys that have ended first."""
    cdef u32 index, at, total = 0
    cdef u32 places[257]
    cdef Key key
    if count <= FEW:
        for index in range(1, count):
            key = keys[index]
            at = index
            while at and next_byte(keys + at - 1) > next_byte(&key):
                keys[at] = keys[at - 1]
                at -= 1
            keys[at] = key
        return
    memset(places, 0, sizeof(places))
    for index in range(count):
        places[next_byte(keys + index) + 1] += 1
    for index in range(257):
        places[index], total = total, total + places[index]
    for index in range(count):
        at = next_byte(keys + index) + 1
        spare[places[at]] = keys[index]
        places[at] += 1
    memcpy(keys, spare, count * sizeof(Key))


cdef inline u64 bits_from(const Buffer* bitmap, u32 position) noexcept nogil:
    """At least 56 bits."""
    return load64(bitmap.data + (position >> 3)) >> (position & 7)


cdef inline void set_bit(Buffer* bitmap, u32 position) noexcept nogil:
    bitmap.data[position >> 3] |= 1 << (position & 7)


@cython.final
cdef class Placer:
    """Finds a base for each node's children."""

    cdef Block nodes, taken_nodes, taken_bases
    cdef u32 top

    def __init__(self, Block nodes):
        self.nodes, self.taken_nodes, self.taken_bases = nodes, Block(), Block()
        self.make_room()

    cdef inline int make_room(self) except -1:
        cdef size_t added = self.top + 1024
        if added * sizeof(Node) <= self.nodes.buffer.size:
            return 0
        cdef Node* fresh = <Node*>extend(&self.nodes.buffer, 4096 * sizeof(Node))
        for added in range(4096):
            fresh[added] = Node(0, <u32>NONE << 8 | VACANT)
        memset(extend(&self.taken_nodes.buffer, 512), 0, 512)
        memset(extend(&self.taken_bases.buffer, 512), 0, 512)
        return 0

    cdef inline u32 place(self, const u8* labels, u32 count) except 0:
        cdef u32 index, base = self.top - SEARCH_WINDOW if self.top > SEARCH_WINDOW else 1
        cdef u64 blocked
        while True:
            blocked = bits_from(&self.taken_bases.buffer, base) | 0xFFULL << 56
            for index in range(count):
                blocked |= bits_from(&self.taken_nodes.buffer, base + labels[index])
            if ~blocked:
                break
            base += 56
        base += lowest_bit(~blocked)
        set_bit(&self.taken_bases.buffer, base)
        for index in range(count):
            set_bit(&self.taken_nodes.buffer, base + labels[index])
        self.top = max(self.top, base + labels[count - 1])
        self.make_room()
        return base

    cdef int add_tail(self, u32 node, Key key) except -1:
        """Adds the end of a key, which no other key shares. Most nodes lie on such ends."""
        cdef u32 at, base
        cdef Node* nodes = <Node*>self.nodes.buffer.data
        for at in range(key.size):
            base = self.place(key.rest + at, 1)
            nodes = <Node*>self.nodes.buffer.data
            nodes[node].base, node = base, base + key.rest[at]
            nodes[node].label = <u32>NONE << 8 | key.rest[at]
        nodes[node].label = key.id << 8 | <u8>nodes[node].label
        return 0


@cython.final
cdef class Trie:
    """Holds the tokens of a vocabulary, or only those whose id is marked in `included`."""

    def __init__(self, Vocabulary vocabulary not None, bytes included=None):
        cdef Block key_block = Block(), stack_block = Block()
        cdef Key* keys = <Key*>scratch(&key_block.buffer, 2 * sizeof(Key) * vocabulary.count)
        cdef u32 index, id, count = 0
        cdef Name name
        for index in range(vocabulary.count):
            name = vocabulary.name_at(vocabulary.places[index])
            id = vocabulary.id_at(vocabulary.places[index])
            if name.size and (included is None or included[id]):
                keys[count] = Key(name.data, name.size, id)
                count += 1

        self.storage = Block()
        cdef Placer placer = Placer(self.storage)
        cdef Buffer* stack = &stack_block.buffer
        cdef Branch branch
        cdef Node* nodes
        cdef u8 labels[256]
        cdef u32 starts[257]
        cdef u32 children, base
        # Node 0 holds the root's base. No base is 0, so it is nobody's child.
        (<Branch*>extend(stack, sizeof(Branch)))[0] = Branch(0, 0, count)
        while stack.size:
            stack.size -= sizeof(Branch)
            branch = (<Branch*>(stack.data + stack.size))[0]
            if branch.last - branch.first == 1:
                placer.add_tail(branch.node, keys[branch.first])
                continue
            sort_by_next_byte(keys + branch.first, branch.last - branch.first, keys + count)
            id = NONE
            children = 0
            for index in range(branch.first, branch.last):
                if keys[index].size == 0:
                    id = keys[index].id
                    continue
                if children == 0 or labels[children - 1] != keys[index].rest[0]:
                    labels[children] = keys[index].rest[0]
                    starts[children] = index
                    children += 1
                keys[index].rest += 1
                keys[index].size -= 1
            starts[children] = branch.last
            base = placer.place(labels, children) if children else 0
            nodes = <Node*>self.storage.buffer.data
            nodes[branch.node] = Node(base, id << 8 | <u8>nodes[branch.node].label)
            for index in range(children):
                nodes[base + labels[index]].label = <u32>NONE << 8 | labels[index]
                branch = Branch(base + labels[index], starts[index], starts[index + 1])
                (<Branch*>extend(stack, sizeof(Branch)))[0] = branch
        self.nodes = <Node*>self.storage.buffer.data
        self.root = self.nodes[0].base

    cdef size_t longest_all(self, u32 base, const u8* text, const Span* places, size_t count,
                            Match* found) noexcept nogil:
        """`longest` for up to GROUP places that are not empty. Returns how many bytes it has read.

        They advance in step, so that no load waits for the one before, and no branch depends on the text.
        Where no token starts, the id is NONE. `found` has one more entry, which takes what is no match.
        """
        cdef const Node* nodes = self.nodes
        # The searches that are still under way.
        cdef u32 bases[<int>GROUP]
        cdef u32 numbers[<int>GROUP]
        cdef u32 ats[<int>GROUP]
        cdef size_t index, kept, at, number, steps = 0, active = count
        cdef u32 id
        cdef Node node
        for index in range(count):
            bases[index], numbers[index], ats[index], found[index].id = base, index, places[index].start, NONE
        while active:
            kept = 0
            for index in range(active):
                at, number = ats[index], numbers[index]
                node = nodes[bases[index] + text[at]]
                # Above NONE if the node is another's child.
                id = node.label ^ text[at]
                id = id >> 8 | id << 24
                found[pick(-<u64>(id < NONE), number, count)] = Match(id, at + 1)
                bases[kept], numbers[kept], ats[kept] = node.base, number, at + 1
                kept += (id <= NONE) & (at + 1 < places[number].end) & (node.base != 0)
            steps, active = steps + active, kept
        return steps
