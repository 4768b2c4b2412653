"""Tokens and their ids, packed."""

cimport cython

from lodestar.kernels.core.memory cimport Buffer, append, append_u32, reserve
from lodestar.kernels.core.primitives cimport prefetch
from lodestar.kernels.core.text cimport check_size
from lodestar.kernels.core.utf8 cimport read_char
from lodestar.kernels.core.work cimport GROUP

import os

from lodestar.errors import InputTypeError
from lodestar.spec.tables import Vocab

cdef enum:
    # How many tokens ahead a slot is fetched.
    AHEAD = 16

# Drawn anew in each process, so that no file can be made to collide. No result depends on it.
cdef u64 SEED = int.from_bytes(os.urandom(8))


def index_of(vocab):
    """The `Vocabulary` of a `Vocab`, which keeps it."""
    if vocab._vocabulary is None:
        index = Vocabulary(vocab._tokens, vocab._ids)
        vocab._vocabulary = index if index.repeated is None else index_of(Vocab(vocab.copy()))
    return vocab._vocabulary


@cython.final
cdef class Vocabulary(Kernel):
    """From `Texts`, and ids of 32 bits each, which default to the tokens' positions.

    Of two equal tokens the later one is found.
    """

    def __init__(self, tokens, bytes ids=None):
        cdef bytes packed = tokens._packed
        cdef const u8* cursor = packed
        cdef const u8* end = cursor + len(packed)
        cdef u32 index, id
        cdef Name name
        self.count = len(tokens)
        if ids is not None and len(ids) != self.count * sizeof(u32):
            raise ValueError("each token needs one id")
        self.storage = Block()
        self.places = <u32*>self.table(self.count * sizeof(u32))
        cdef Buffer* text = &self.storage.buffer
        check_size(len(packed) + 8 * <size_t>self.count)
        reserve(text, len(packed) + 8 * <size_t>self.count)
        for index in range(self.count):
            name = next_text(&cursor, end)
            id = index if ids is None else load32(<const u8*>ids + index * sizeof(u32))
            if id >= NONE:
                raise ValueError(f"the id {id} does not fit the kernels")
            append_u32(text, id)
            append_u32(text, name.size)
            self.places[index] = text.size
            append(text, name.data, name.size)
            self.id_limit = max(self.id_limit, id + 1)
            self.longest = max(self.longest, name.size)
        self.text = text.data

        self.seed = SEED
        self.mask = (<object>1 << (2 * <object>self.count).bit_length()) - 1
        self.slots = <Slot*>self.table((self.mask + 1) * sizeof(Slot))
        self.places_by_id = <u32*>self.table(self.id_limit * sizeof(u32))
        cdef u64 hashes[AHEAD]
        cdef Slot* slot
        for index in range(self.count + AHEAD):
            if index >= AHEAD:
                name, id = self.name_at(self.places[index - AHEAD]), self.id_at(self.places[index - AHEAD])
                slot = self.slot_for(name.data, name.size, hashes[index % AHEAD])
                if slot.place and self.repeated is None:
                    self.repeated = name.data[:name.size].decode()
                slot[0] = Slot(hashes[index % AHEAD] >> 32, self.places[index - AHEAD])
                self.shares_ids |= self.places_by_id[id] != 0
                self.places_by_id[id] = slot.place
            if index < self.count:
                name = self.name_at(self.places[index])
                hashes[index % AHEAD] = hash_bytes(name.data, name.size, self.seed)
                prefetch(self.slots + (hashes[index % AHEAD] & self.mask))

    cdef void find_all(self, const Name* names, u32 count, u32* ids) noexcept nogil:
        """`find` for up to GROUP names, in passes that let their cache misses overlap."""
        cdef u64 hashes[<int>GROUP]
        cdef u32 index
        for index in range(count):
            hashes[index] = hash_bytes(names[index].data, names[index].size, self.seed)
            prefetch(self.slots + (hashes[index] & self.mask))
        for index in range(count):
            prefetch(self.text + self.slots[hashes[index] & self.mask].place)
        for index in range(count):
            ids[index] = self.id_at(self.slot_for(names[index].data, names[index].size, hashes[index]).place)

    cdef str token(self, u32 id):
        cdef Name name = self.name(id)
        return None if name.data == NULL else name.data[:name.size].decode()

    cdef u32 id_of(self, str token) except? 0:
        if token is None:
            return NONE
        cdef bytes padded = token.encode("utf-8", "surrogatepass") + bytes(8)
        return self.find(padded, len(padded) - 8)

    cdef void find_byte_tokens(self, u32* ids):
        for byte in range(256):
            ids[byte] = self.id_of(f"<0x{byte:02X}>")

    def id_to_token(self, id):
        return self.token(id) if 0 <= id < self.id_limit else None

    def token_to_id(self, token):
        if token is not None and not isinstance(token, str):
            raise InputTypeError(f"A token must be a str, not {type(token).__name__}. Ids go to id_to_token.")
        cdef u32 id = self.id_of(token)
        return None if id == NONE else id

    def inner_chars(self):
        """The characters that stand in tokens without being tokens themselves, in order."""
        cdef Kernel temporary = Kernel()
        cdef u8* seen = <u8*>temporary.table(0x110000 // 8)
        cdef u32 index, at, code, width
        cdef Name name
        chars = []
        for index in range(self.count):
            name, at = self.name_at(self.places[index]), 0
            while at < name.size:
                code = read_char(name.data + at, &width)
                if not seen[code >> 3] >> (code & 7) & 1 and self.find(name.data + at, width) == NONE:
                    chars.append(chr(code))
                seen[code >> 3] |= 1 << (code & 7)
                at += width
        return sorted(chars)

    def to_dict(self):
        cdef Name name
        cdef u32 index
        result = {}
        for index in range(self.count):
            name = self.name_at(self.places[index])
            result[name.data[:name.size].decode()] = self.id_at(self.places[index])
        return result
