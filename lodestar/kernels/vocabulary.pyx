"""Tokens and their ids, packed."""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize

from lodestar.kernels.memory cimport append, reserve
from lodestar.kernels.text cimport check_size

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
        self.text = Block()
        self.records = <Record*>self.table(self.count * sizeof(Record))
        reserve(&self.text.buffer, 8 * <size_t>self.count)
        for index in range(self.count):
            data = PyUnicode_AsUTF8AndSize(tokens[index], &size)
            id = index if ids is None else ids[index]
            if id >= NONE:
                raise ValueError(f"the id {id} does not fit the kernels")
            self.records[index] = Record(self.text.buffer.size, size, id)
            append(&self.text.buffer, data, size)
            check_size(self.text.buffer.size)
            self.id_limit = max(self.id_limit, id + 1)
            self.longest = max(self.longest, size)

        self.seed = SEED
        self.mask = (<object>1 << (3 * <object>self.count // 2).bit_length()) - 1
        self.slots = <Slot*>self.table((self.mask + 1) * sizeof(Slot))
        self.numbers = <u32*>self.table(self.id_limit * sizeof(u32))
        cdef Name name
        cdef u64 hashed
        for index in range(self.count):
            name = self.name_at(index)
            hashed = hash_bytes(name.data, name.size, self.seed)
            self.slot_for(name.data, name.size, hashed)[0] = Slot(hashed >> 32, index + 1)
            self.shares_ids |= self.numbers[self.records[index].id] != 0
            self.numbers[self.records[index].id] = index + 1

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
            name = self.name_at(index)
            result[name.data[:name.size].decode()] = self.records[index].id
        return result
