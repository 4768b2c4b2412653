"""Tokens and their ids, packed."""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize

from lodestar.kernels.core.memory cimport Buffer, append, extend, reserve
from lodestar.kernels.core.primitives cimport prefetch, store32
from lodestar.kernels.core.text cimport check_size
from lodestar.kernels.core.work cimport GROUP

import os

# Drawn anew in each process, so that no file can be made to collide. No result depends on it.
cdef u64 SEED = int.from_bytes(os.urandom(8))


@cython.final
cdef class Vocabulary(Kernel):
    """Of two equal tokens the later one is found. `ids` defaults to the tokens' positions."""

    def __init__(self, list tokens, list ids=None):
        cdef Py_ssize_t size
        cdef const char* data
        cdef u32 index, id
        self.count = len(tokens)
        self.storage = Block()
        self.places = <u32*>self.table(self.count * sizeof(u32))
        cdef Buffer* text = &self.storage.buffer
        reserve(text, 16 * <size_t>self.count)
        for index in range(self.count):
            data = PyUnicode_AsUTF8AndSize(tokens[index], &size)
            id = index if ids is None else ids[index]
            if id >= NONE:
                raise ValueError(f"the id {id} does not fit the kernels")
            store32(extend(text, 4), id)
            store32(extend(text, 4), size)
            self.places[index] = text.size
            append(text, data, size)
            check_size(text.size)
            self.id_limit = max(self.id_limit, id + 1)
            self.longest = max(self.longest, size)
        self.text = text.data

        self.seed = SEED
        self.mask = (<object>1 << (2 * <object>self.count).bit_length()) - 1
        self.slots = <Slot*>self.table((self.mask + 1) * sizeof(Slot))
        self.places_by_id = <u32*>self.table(self.id_limit * sizeof(u32))
        cdef Name name
        cdef u64 hashed
        for index in range(self.count):
            name, id = self.name_at(self.places[index]), self.id_at(self.places[index])
            hashed = hash_bytes(name.data, name.size, self.seed)
            self.slot_for(name.data, name.size, hashed)[0] = Slot(hashed >> 32, self.places[index])
            self.shares_ids |= self.places_by_id[id] != 0
            self.places_by_id[id] = self.places[index]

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

    def token_to_id(self, str token):
        cdef u32 id = self.id_of(token)
        return None if id == NONE else id

    def to_dict(self):
        cdef Name name
        cdef u32 index
        result = {}
        for index in range(self.count):
            name = self.name_at(self.places[index])
            result[name.data[:name.size].decode()] = self.id_at(self.places[index])
        return result
