"""The loops on either side of the tokenizer in a run over a corpus, with the GIL released."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint16_t
from libc.string cimport memchr, memcmp, memcpy, strchr, strncmp

from lodestar.kernels.core.primitives cimport bits_among, bits_at_least, lowest_bit, u8, u32, u64
from lodestar.kernels.core.utf8 cimport hex_value, is_valid, write_char

cdef enum:
    WINDOW = 64
    MOST_DEPTH = 32

ctypedef fused Narrow:
    u8
    uint16_t
    u32

cdef u8[256] UNESCAPED
for letter, byte in zip(b'"\\/bfnrt', b'"\\/\b\f\n\r\t'):
    UNESCAPED[letter] = byte


def count_lines(bytes data not None):
    """The last one needs no line feed."""
    cdef const char* at = data
    cdef const char* end = at + len(data)
    cdef size_t count = 0
    with nogil:
        while at != NULL and at < end:
            at = <const char*>memchr(at, b"\n", end - at)
            count += 1
            if at != NULL:
                at += 1
    return count


# `end` holds the zero that follows all bytes objects. No rule takes it, so nothing reads beyond it.
ctypedef struct Scan:
    const u8* at
    const u8* end
    u8* out


cdef inline u64 stops_in(const u8* text) noexcept nogil:
    """A bit for each of 64 bytes that is a quote, a backslash or a control character."""
    return bits_among(text, b'"\\', 2) | ~bits_at_least(text, 0x20)


cdef inline int unit_at(const u8* text) noexcept nogil:
    r"""The number in `\uXXXX`, or -1."""
    cdef int at, unit = 0
    if text[0] != b"\\" or text[1] != b"u":
        return -1
    for at in range(2, 6):
        if hex_value(text[at]) < 0:
            return -1
        unit = 16 * unit + hex_value(text[at])
    return unit


cdef bint read_escape(Scan* scan) noexcept nogil:
    if UNESCAPED[scan.at[1]]:
        scan.out[0] = UNESCAPED[scan.at[1]]
        scan.at, scan.out = scan.at + 2, scan.out + 1
        return True
    cdef int code = unit_at(scan.at), low
    if code < 0 or 0xDC00 <= code < 0xE000:
        return False
    scan.at += 6
    if 0xD800 <= code < 0xDC00:
        low = unit_at(scan.at)
        if not 0xDC00 <= low < 0xE000:
            return False
        code, scan.at = 0x10000 + ((code - 0xD800) << 10) + low - 0xDC00, scan.at + 6
    scan.out += write_char(scan.out, code)
    return True


cdef inline void read_windows(Scan* scan) noexcept nogil:
    """Appends plain text and escapes of one letter, up to anything else or the last windows of the data.

    Source code has an escape every dozen bytes, too often to mispredict. So the stops of a whole window are
    found at once, and each stretch between two is copied with a window's length.
    """
    cdef const u8* window = scan.at
    cdef const u8* end = scan.end
    cdef u8* out = scan.out
    cdef size_t taken = 0, stop
    cdef u64 stops
    cdef u8 byte
    while end - window > 2 * WINDOW:
        # The last window's escape may have reached into this one.
        stops = stops_in(window) & ~<u64>taken
        while stops:
            stop = lowest_bit(stops)
            memcpy(out, window + taken, WINDOW)
            out, byte = out + (stop - taken), UNESCAPED[window[stop + 1]]
            if window[stop] != b"\\" or not byte:
                scan.at, scan.out = window + stop, out
                return
            out[0] = byte
            out, taken = out + 1, stop + 2
            stops &= ~(3 * (stops & -stops))
        memcpy(out, window + taken, WINDOW)
        out += WINDOW - min(taken, <size_t>WINDOW)
        window, taken = window + WINDOW, taken > WINDOW
    scan.at, scan.out = window + taken, out


cdef bint read_string(Scan* scan) noexcept nogil:
    """Appends the string that starts here."""
    if scan.at[0] != b'"':
        return False
    scan.at += 1
    while True:
        # Some writers escape every character of a script, and a window for each would be wasted.
        if scan.at[0] != b"\\":
            read_windows(scan)
        if scan.at[0] == b'"':
            scan.at += 1
            return True
        if scan.at[0] >= 0x20 and scan.at[0] != b"\\":
            scan.out[0] = scan.at[0]
            scan.at, scan.out = scan.at + 1, scan.out + 1
        elif scan.at[0] < 0x20 or not read_escape(scan):
            return False


cdef inline u8 peek(Scan* scan) noexcept nogil:
    """The next byte that is no space or tab."""
    while scan.at[0] == b" " or scan.at[0] == b"\t":
        scan.at += 1
    return scan.at[0]


cdef inline bint take(Scan* scan, u8 byte) noexcept nogil:
    cdef bint found = peek(scan) == byte
    scan.at += found
    return found


cdef inline bint take_one_of(Scan* scan, const char* choices) noexcept nogil:
    cdef bint found = scan.at[0] != 0 and strchr(choices, scan.at[0]) != NULL
    scan.at += found
    return found


cdef inline bint take_word(Scan* scan, const char* word, size_t size) noexcept nogil:
    cdef bint found = strncmp(<const char*>scan.at, word, size) == 0
    scan.at += size * found
    return found


cdef inline bint take_digits(Scan* scan) noexcept nogil:
    cdef const u8* start = scan.at
    while 0x30 <= scan.at[0] <= 0x39:
        scan.at += 1
    return scan.at > start


cdef bint skip_number(Scan* scan) noexcept nogil:
    take_one_of(scan, b"-")
    if not (take_one_of(scan, b"0") or take_digits(scan)):
        return False
    if take_one_of(scan, b".") and not take_digits(scan):
        return False
    if not take_one_of(scan, b"eE"):
        return True
    take_one_of(scan, b"+-")
    return take_digits(scan)


cdef bint skip_value(Scan* scan, int depth) noexcept nogil:
    cdef u8 first = peek(scan), closer = first + 2
    if first == b'"':
        return read_string(scan)
    if first != b"{" and first != b"[":
        if take_word(scan, b"true", 4) or take_word(scan, b"false", 5) or take_word(scan, b"null", 4):
            return True
        return skip_number(scan)
    scan.at += 1
    if take(scan, closer):
        return True
    while depth < MOST_DEPTH:
        if first == b"{" and not (peek(scan) and read_string(scan) and take(scan, b":")):
            return False
        if not skip_value(scan, depth + 1):
            return False
        if not take(scan, b","):
            return take(scan, closer)
    return False


cdef bint read_line(Scan* scan, const char* key, size_t key_size) noexcept nogil:
    """Appends the one string under that key."""
    cdef u8* kept = scan.out
    cdef bint found = False, more = take(scan, b"{")
    while more:
        if not (peek(scan) and read_string(scan) and take(scan, b":")):
            return False
        if scan.out - kept == key_size and memcmp(kept, key, key_size) == 0:
            scan.out = kept
            if found or not (peek(scan) and read_string(scan)):
                return False
            if not is_valid(kept, scan.out - kept):
                return False
            found, kept = True, scan.out
        elif not skip_value(scan, 0):
            return False
        scan.out, more = kept, take(scan, b",")
    if not (found and take(scan, b"}")):
        return False
    take(scan, b"\r")
    return take(scan, b"\n") or scan.at == scan.end


def json_strings(bytes data not None, bytes key not None, size_t lines):
    """The string under `key` on each of so many lines of JSON objects, as 64-bit offsets and UTF-8.

    A shortcut: it gives None for whatever else a line may hold, valid or not, which is left to a full parser.
    """
    cdef bytes texts = PyBytes_FromStringAndSize(NULL, len(data) + WINDOW)
    cdef bytes bounds = PyBytes_FromStringAndSize(NULL, (min(lines, <size_t>len(data)) + 1) * sizeof(u64))
    cdef u64* starts = <u64*>PyBytes_AS_STRING(bounds)
    cdef char* first = PyBytes_AS_STRING(texts)
    cdef Scan scan = Scan(<const u8*>data, <const u8*>data + len(data), <u8*>first)
    cdef const char* wanted = key
    cdef size_t line = 0, key_size = len(key)
    with nogil:
        starts[0] = 0
        while line < lines and read_line(&scan, wanted, key_size):
            line += 1
            starts[line] = scan.out - <u8*>first
    return (bounds, texts) if line == lines and scan.at == scan.end else None


cdef inline u32 narrow(const u32* ids, size_t count, Narrow* out, u32 first, u32 span) noexcept nogil:
    """Copies the ids, and counts those outside the `span` that begins at `first`."""
    cdef u32[16] staged
    cdef u32 outside = 0
    cdef size_t at, lane, whole = count - count % 16
    # Compilers make vector code of a loop of fixed length over a local array.
    for at in range(0, whole, 16):
        memcpy(staged, ids + at, sizeof(staged))
        for lane in range(16):
            outside += staged[lane] - first >= span
            out[at + lane] = <Narrow>staged[lane]
    for at in range(whole, count):
        outside += ids[at] - first >= span
        out[at] = <Narrow>ids[at]
    return outside


def pack_rows(const u32[::1] ids, const int64_t[::1] starts, Narrow[::1] out, ending, ordinary):
    """Copies rows to a narrower array, with `ending` after each unless it is None.

    Gives the number of `ids` that are not in the range `ordinary`.
    """
    cdef bint has_ending = ending is not None
    cdef u32 last = ending or 0, first = ordinary.start, span = len(ordinary)
    cdef Py_ssize_t row, rows = len(starts) - 1, at = 0, outside = 0, count
    if rows < 0 or starts[0] != 0 or starts[rows] != len(ids) or len(out) != len(ids) + rows * has_ending:
        raise ValueError("The rows do not fit the arrays.")
    for row in range(rows):
        if starts[row + 1] < starts[row]:
            raise ValueError("The starts of the rows are out of order.")
    with nogil:
        for row in range(rows):
            count = starts[row + 1] - starts[row]
            if count:
                outside += narrow(&ids[starts[row]], count, &out[at], first, span)
            at += count
            if has_ending:
                out[at] = <Narrow>last
                at += 1
    return outside
