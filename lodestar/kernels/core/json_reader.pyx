"""Strict JSON, with the large tables read straight into their packed form.

A vocabulary as Python objects takes longer to make and to free than the rest of loading does, and `json` and
`msgspec` cost more to import than the whole tokenizer may.
"""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memchr, strncmp

from lodestar.kernels.core.memory cimport Block, Buffer, append, append_u32, reserve
from lodestar.kernels.core.primitives cimport NONE, u8, u32, u64
from lodestar.kernels.core.utf8 cimport hex_value, valid_width, write_char
from lodestar.kernels.core.vocabulary cimport END_OF_TEXT

from lodestar.spec.tables import Pairs, Texts, Vocab

cdef enum:
    MAX_DEPTH = 500
    MAX_ID = NONE - 2
    # Longer integers fit no field, and Python refuses to read the very long.
    MAX_DIGITS = 40

cdef bytes ESCAPES = b'"\\/bfnrt', ESCAPED = b'"\\/\b\f\n\r\t'


class MalformedJson(ValueError):
    """It is not JSON in UTF-8."""


class NestedTooDeeply(ValueError):
    """Lists and objects lie too deep within each other."""


class Scored:
    """A list of [token, score], with the scores as the file spells them."""

    def __init__(self, tokens, numerals):
        self.tokens, self.numerals = tokens, numerals


def parse(bytes data not None, tables=None):
    """`tables` is True where a table may stand, or a dict of the same for the keys of an object.

    An object of ids becomes a `Vocab`, and a list of strings `Texts`, of pairs `Pairs`, of scores `Scored`.
    What has none of these shapes is read as plain values.
    """
    cdef Reader reader = Reader(data)
    value = reader.value(tables, 0)
    reader.skip_space()
    if reader.at < reader.end:
        reader.fail("there is more after the end")
    return value


def read_mapping(bytes data not None):
    """Rows of [code point, *result], as a dictionary of texts."""
    cdef Reader reader = Reader(data)
    cdef Buffer* spelling = &reader.spelling.buffer
    cdef u32 code, width
    mapping = {}
    reader.expect(c"[")
    while reader.has_more(c"]", len(mapping)):
        reader.expect(c"[")
        code, spelling.size = reader.code_point(), 0
        while reader.has_more(c"]", 1):
            width = write_char(reserve(spelling, 4), reader.code_point())
            spelling.size += width
        mapping[code] = spelling.data[:spelling.size].decode()
    return mapping


cdef inline bint is_digit(u8 byte) noexcept:
    return c"0" <= byte <= c"9"


cdef object texts_in(Block block, size_t count):
    reserve(&block.buffer, 0)
    return Texts._of_packed(block.buffer.data[:block.buffer.size], count)


cdef inline int end_text(Buffer* packed) except -1:
    reserve(packed, 1)[0] = END_OF_TEXT
    packed.size += 1
    return 0


@cython.final
cdef class Reader:
    """Python ends all bytes with a zero, which no rule accepts, so only that byte needs a check of bounds."""

    cdef bytes data
    cdef const u8* at
    cdef const u8* end
    cdef Block spelling

    def __init__(self, bytes data):
        self.data, self.spelling = data, Block()
        self.at = data
        self.end = self.at + len(data)

    cdef int fail(self, str problem) except -1:
        if self.at >= self.end:
            raise MalformedJson("it ends too soon")
        raise MalformedJson(f"{problem} at byte {self.at - <const u8*>self.data}")

    cdef inline u8 skip_space(self) noexcept:
        """Returns the next byte."""
        cdef const u8* at = self.at
        while at[0] == c" " or at[0] == c"\n" or at[0] == c"\r" or at[0] == c"\t":
            at += 1
        self.at = at
        return at[0]

    cdef inline bint take(self, u8 wanted) noexcept:
        cdef bint found = self.skip_space() == wanted
        self.at += found
        return found

    cdef inline int expect(self, u8 wanted) except -1:
        return 0 if self.take(wanted) else self.fail(f"expected `{chr(wanted)}`")

    cdef inline int has_more(self, u8 closing, size_t count) except -1:
        """Whether another member follows the first `count` of a list or an object."""
        if self.take(closing):
            return False
        if count:
            self.expect(c",")
        return True

    cdef object value(self, tables, int depth):
        cdef u8 first = self.skip_space()
        cdef const u8* start = self.at
        if depth > MAX_DEPTH:
            raise NestedTooDeeply
        if tables is True:
            table = self.vocab() if self.take(c"{") else self.rows() if self.take(c"[") else None
            if table is not None:
                return table
            self.at, tables = start, None
        if first == c'"':
            return self.text()
        if first == c"-" or is_digit(first):
            if (small := self.number_to(MAX_ID)) >= 0:
                return small
            self.at = start
            is_whole = self.skip_number() and self.at - start <= MAX_DIGITS
            return (int if is_whole else float)(start[:self.at - start])
        if self.take(c"["):
            items = []
            while self.has_more(c"]", len(items)):
                items.append(self.value(None, depth + 1))
            return items
        if self.take(c"{"):
            members = {}
            while self.has_more(c"}", len(members)):
                key = self.text()
                self.expect(c":")
                members[key] = self.value(None if tables is None else tables.get(key), depth + 1)
            return members
        for spelling, constant in ((b"false", False), (b"true", True), (b"null", None)):
            if strncmp(<const char*>start, spelling, len(spelling)) == 0:
                self.at += len(spelling)
                return constant
        self.fail("expected a value")

    cdef str text(self):
        cdef Buffer* spelling = &self.spelling.buffer
        spelling.size = 0
        self.add_string(spelling)
        return spelling.data[:spelling.size - 1].decode()

    cdef int add_string(self, Buffer* packed) except -1:
        """Appends a string's UTF-8, and the mark of its end."""
        cdef const u8* at
        cdef u32 width
        self.expect(c'"')
        while True:
            at = self.at
            while at[0] >= 0x20 and at[0] != c'"' and at[0] != c"\\":
                width = 1 if at[0] < 0x80 else valid_width(at, self.end - at)
                if width == 0:
                    break
                at += width
            append(packed, self.at, at - self.at)
            self.at = at
            if at[0] == c'"':
                self.at += 1
                return end_text(packed)
            if at[0] != c"\\":
                self.fail("a string holds a control character" if at[0] < 0x20 else "it is not UTF-8")
            width = write_char(reserve(packed, 4), self.escape())
            packed.size += width

    cdef int escape(self) except -1:
        cdef const char* simple = <const char*>memchr(<const char*>ESCAPES, self.at[1], len(ESCAPES))
        if simple != NULL:
            self.at += 2
            return ESCAPED[simple - <const char*>ESCAPES]
        cdef int low = 0, code = self.code_unit()
        if not 0xD800 <= code <= 0xDFFF:
            return code
        if code < 0xDC00 and self.at[0] == c"\\" and self.at[1] == c"u":
            low = self.code_unit()
        if not 0xDC00 <= low <= 0xDFFF:
            self.fail(f"a string holds the lone surrogate U+{code:04X}")
        return 0x10000 + ((code - 0xD800) << 10) + low - 0xDC00

    cdef int code_unit(self) except -1:
        cdef int _digit, code = 0
        self.at += 1
        if self.at[0] != c"u":
            self.fail("a string holds an unknown escape")
        for _digit in range(4):
            self.at += 1
            if hex_value(self.at[0]) < 0:
                self.fail("expected a hexadecimal digit")
            code = code << 4 | hex_value(self.at[0])
        self.at += 1
        return code

    cdef int skip_digits(self) except -1:
        if not is_digit(self.at[0]):
            self.fail("expected a digit")
        while is_digit(self.at[0]):
            self.at += 1
        return 0

    cdef int skip_number(self) except -1:
        """Returns whether it is written as an integer."""
        self.at += self.at[0] == c"-"
        if self.at[0] == c"0":
            self.at += 1
        else:
            self.skip_digits()
        cdef const u8* whole_end = self.at
        if self.at[0] == c".":
            self.at += 1
            self.skip_digits()
        if self.at[0] == c"e" or self.at[0] == c"E":
            self.at += 1 + (self.at[1] == c"+" or self.at[1] == c"-")
            self.skip_digits()
        return self.at == whole_end

    cdef inline int number_to(self, u32 highest) except -2:
        """The next value if it is a whole number from 0 to `highest`, or else -1."""
        if not is_digit(self.skip_space()):
            return -1
        cdef const u8* digit = self.at
        cdef u32 number = 0
        if not self.skip_number():
            return -1
        while digit < self.at:
            number = 10 * number + digit[0] - c"0"
            digit += 1
            if number > highest:
                return -1
        return number

    cdef int code_point(self) except -1:
        cdef int code = self.number_to(0x10FFFF)
        return code if code >= 0 else self.fail("expected a code point")

    cdef object vocab(self):
        """The rest of an object, or None if one of its values is not an id."""
        cdef Block tokens = Block(), ids = Block()
        cdef size_t count = 0
        cdef int id
        reserve(&ids.buffer, 0)
        while self.has_more(c"}", count):
            self.add_string(&tokens.buffer)
            self.expect(c":")
            if (id := self.number_to(MAX_ID)) < 0:
                return None
            append_u32(&ids.buffer, id)
            count += 1
        return Vocab._of_columns(texts_in(tokens, count), ids.buffer.data[:ids.buffer.size])

    cdef object rows(self):
        """The rest of a list, or None unless its rows are all strings, all pairs or all scores."""
        cdef Block strings = Block(), numerals = Block()
        cdef size_t count = 0, pairs = 0, scores = 0
        cdef const u8* start
        cdef bint is_list
        while self.has_more(c"]", count):
            count += 1
            is_list = self.take(c"[")
            if self.skip_space() != c'"':
                return None
            self.add_string(&strings.buffer)
            if not is_list:
                continue
            if not self.take(c","):
                return None
            if self.skip_space() == c'"':
                self.add_string(&strings.buffer)
                pairs += 1
            elif self.at[0] == c"-" or is_digit(self.at[0]):
                start = self.at
                self.skip_number()
                append(&numerals.buffer, start, self.at - start)
                end_text(&numerals.buffer)
                scores += 1
            else:
                return None
            if not self.take(c"]"):
                return None
        if pairs + scores == 0:
            return texts_in(strings, count)
        if pairs == count:
            return Pairs._of_halves(texts_in(strings, 2 * count))
        return Scored(texts_in(strings, count), texts_in(numerals, count)) if scores == count else None


cdef double POWERS_OF_TEN[309]
for power in range(309):
    POWERS_OF_TEN[power] = float(f"1e{power}")


def read_scores(numerals):
    """Reads numbers as tokenizers does, which is not always to the nearest float, and that decides ties."""
    cdef bytes packed = numerals._packed
    cdef const u8* at = packed
    return [read_score(&at) for _ in range(len(numerals))]


cdef double read_score(const u8** cursor) noexcept:
    """The digits that fit 64 bits are rounded to a float, which one power of ten then scales."""
    cdef const u8* at = cursor[0]
    cdef double sign = -1 if at[0] == c"-" else 1
    cdef u64 digits = 0
    cdef long long power = 0, exponent = 0, exponent_sign = 1
    cdef bint in_fraction = False, is_full = False
    at += at[0] == c"-"
    while is_digit(at[0]) or at[0] == c".":
        if at[0] == c".":
            in_fraction = True
        else:
            is_full = is_full or digits > (<u64>-1 - (at[0] - c"0")) // 10
            digits = digits if is_full else 10 * digits + at[0] - c"0"
            power += is_full - in_fraction
        at += 1
    while at[0] != END_OF_TEXT:
        if at[0] == c"-":
            exponent_sign = -1
        elif is_digit(at[0]):
            exponent = min(10 * exponent + at[0] - c"0", 1LL << 40)
        at += 1
    cursor[0] = at + 1
    power = max(power + exponent_sign * exponent, -700)
    cdef double value = digits
    while power < -308:
        value, power = value / 1e308, power + 308
    if power > 308:
        return sign * (INFINITY if digits else 0)
    return sign * (value * POWERS_OF_TEN[power] if power >= 0 else value / POWERS_OF_TEN[-power])
