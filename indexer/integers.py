"""Integers in byte arrays: little-endian of a given width, or seven bits to a byte."""

from indexer.kernels import Array, as_index, as_int, inline


@inline
def byte_at(buffer: Array, at: int) -> int:
    return as_int(buffer[as_index(at)])


@inline
def read_fixed(buffer: Array, at: int, width: int) -> int:
    """`width` is 1, 2 or 4."""
    value = byte_at(buffer, at)
    if width > 1:
        value |= byte_at(buffer, at + 1) << 8
    if width > 2:
        value |= byte_at(buffer, at + 2) << 16 | byte_at(buffer, at + 3) << 24
    return value


@inline
def write_fixed(buffer: Array, at: int, width: int, value: int) -> int:
    for i in range(width):
        buffer[as_index(at + i)] = value >> 8 * i & 0xFF
    return at + width


@inline
def width_of(value: int) -> int:
    return 1 if value < 1 << 8 else 2 if value < 1 << 16 else 4


@inline
def read_varint(buffer: Array, at: int) -> tuple[int, int]:
    """The value, and where it ends."""
    value = shift = 0
    while True:
        byte = byte_at(buffer, at)
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
        shift += 7


@inline
def write_varint(buffer: Array, at: int, value: int) -> int:
    while value >= 0x80:
        buffer[as_index(at)] = value & 0x7F | 0x80
        at += 1
        value >>= 7
    buffer[as_index(at)] = value
    return at + 1
