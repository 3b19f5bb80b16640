"""Image file directories (IFDs), the tables of tags in TIFF files and EXIF blocks.

Values stay the bytes they were. Pillow and tifffile each drop or retype some tags when they write.
"""

import io
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import BinaryIO, Literal

BYTE, SHORT, LONG, RATIONAL, UNDEFINED, LONG8 = 1, 3, 4, 5, 7, 16  # types of value
# The `struct` format of one value of each type.
_TYPES = {1: "B", 2: "B", 3: "H", 4: "I", 5: "II", 6: "b", 7: "B", 8: "h", 9: "i", 10: "ii", 11: "f", 12: "d"}
_TYPES |= {13: "I", 16: "Q", 17: "q", 18: "Q", 129: "B"}
_BIGTIFF_TYPES = 16, 17, 18

# Tags whose values are offsets into the file, and so must be followed, or rewritten, or dropped.
_NESTED = {34665, 34853, 40965}  # of other directories: EXIF, GPS, interoperability
_SEGMENTS = {273: 279, 324: 325}  # of strips and of tiles, each with the tag of their sizes
_OLD_JPEG_HEADER = 513, 514  # the tags of its offset and its size
_OLD_JPEG_TABLES = {519: 64, 520: 28, 521: 272}  # each with a table's largest size
_DROPPED = {288, 289, 330, 400}  # of free space, previews and fax parameters


@dataclass
class Directory:
    """The tags of one page, or of an EXIF block. A tag's `code` is its number in the TIFF standard."""

    order: Literal["<", ">"]  # of bytes, as `struct` writes it
    source: BinaryIO  # where its strips or tiles lie
    tags: dict[int, tuple[int, bytes]] = field(default_factory=dict)  # type and value
    nested: dict[int, "Directory"] = field(default_factory=dict)

    def data(self, code: int) -> bytes:
        """A tag's value as bytes, which are empty if it is missing."""
        return self.tags.get(code, (BYTE, b""))[1]

    def numbers(self, code: int) -> tuple[int, ...]:
        """A tag's values, if it is there. A fraction is two of them."""
        kind, data = self.tags.get(code, (BYTE, b""))
        return tuple(n for group in struct.iter_unpack(self.order + _TYPES[kind], data) for n in group)

    def number(self, code: int, default: int = 0) -> int:
        """A tag's first value."""
        return (*self.numbers(code), default)[0]

    def set(self, code: int, kind: int, *numbers: int) -> None:
        self.tags[code] = kind, struct.pack(f"{self.order}{len(numbers)}{_TYPES[kind][0]}", *numbers)

    def subset(self, codes: Iterable[int]) -> "Directory":
        """A copy with only these tags, and all nested directories."""
        return Directory(self.order, self.source, {code: self.tags[code] for code in codes}, self.nested)


def read(file: BinaryIO, first_only: bool = False) -> list[Directory]:
    """A file's directories, one for each page. Raises `ValueError` if it runs past the end of the file."""
    header = read_at(file, 0, 8)
    order: Literal["<", ">"] = "<" if header[:2] == b"II" else ">"
    big = b"+" in header[2:4]  # BigTIFF, whose counts and offsets have 64 bits
    count, offset = (order + "Q", order + "Q") if big else (order + "H", order + "I")
    width, end = struct.calcsize(offset), file.seek(0, io.SEEK_END)

    def number(form: str, at: int) -> int:
        return struct.unpack(form, read_at(file, at, struct.calcsize(form)))[0]

    bytes_left = 4 * end  # tags that overlap must not make a small file cost much memory

    @cache  # pages may share a value, such as a colour profile
    def value(at: int, size: int) -> bytes:
        nonlocal bytes_left
        if (bytes_left := bytes_left - size) < 0:
            raise ValueError("its tags overlap")
        return read_at(file, at, size)

    def directory(at: int, depth: int) -> tuple[Directory, int]:
        """The directory at an offset, and where its link to the next one lies."""
        found = Directory(order, file)
        entry = struct.Struct(f"{order}HH{offset[1]}{width}s")
        table = value(at + struct.calcsize(count), number(count, at) * entry.size)
        for code, kind, length, inline in entry.iter_unpack(table):
            size = length * struct.calcsize(order + _TYPES.get(kind, ""))
            (target,) = struct.unpack(offset, inline)  # a value that does not fit in its entry lies there
            if code in _NESTED:
                if depth < 2 and 0 < target < end:
                    found.nested[code] = directory(target, depth + 1)[0]
            elif size and (size <= width or target + size <= end):  # cameras do write tags that lead nowhere
                found.tags[code] = kind, inline[:size] if size <= width else value(target, size)
        return found, at + struct.calcsize(count) + len(table)

    chain: dict[int, Directory] = {}
    at = number(offset, width)
    while at and at not in chain:
        chain[at], link = directory(at, 0)
        at = 0 if first_only else number(offset, link)
    return list(chain.values())


def read_at(file: BinaryIO, offset: int, size: int) -> bytes:
    """Exactly `size` bytes, or a `ValueError`."""
    if offset + size > file.seek(0, io.SEEK_END):
        raise ValueError("it ends too early")
    return _read_up_to(file, offset, size)


def _read_up_to(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def segments(directory: Directory) -> list[tuple[int, int]]:
    """The offset and size of each strip or tile."""
    return [
        segment
        for offsets, sizes in _SEGMENTS.items()
        for segment in zip(directory.numbers(offsets), directory.numbers(sizes), strict=False)
    ]


def write(directories: Sequence[Directory], file: BinaryIO) -> None:
    """Write directories of one byte order with their pixels, as BigTIFF if need be."""
    order = directories[0].order
    big = sum(size for each in directories for _, size in segments(each)) > 4_000_000_000 or any(
        kind in _BIGTIFF_TYPES for each in directories for kind, _ in each.tags.values()
    )
    count, offset, pointer = ("Q", "Q", LONG8) if big else ("H", "I", LONG)
    width = struct.calcsize(order + offset)

    def append(data: bytes) -> int:
        at = file.seek(0, io.SEEK_END)
        file.write(data + bytes(len(data) % 2))  # offsets must be even
        return at

    def directory(source: Directory) -> int:
        """Append a directory after all that it points to, and return its offset."""
        new = source.subset(source.tags.keys() - _DROPPED)
        for code in _SEGMENTS.keys() & new.tags.keys():
            new.set(code, pointer, *(append(read_at(source.source, *where)) for where in segments(source)))
        # Scanners of the 1990s wrote a kind of JPEG that keeps its tables apart from the strips.
        header, header_size = _OLD_JPEG_HEADER
        for code, size in (_OLD_JPEG_TABLES | {header: source.number(header_size, 2048)}).items():
            if code in new.tags:
                new.set(
                    code,
                    pointer,
                    *(append(_read_up_to(source.source, at, size)) for at in source.numbers(code)),
                )
        for code, child in source.nested.items():
            new.set(code, pointer, directory(child))
        table = struct.pack(order + count, len(new.tags))
        for code, (kind, data) in sorted(new.tags.items()):
            inline = data if len(data) <= width else struct.pack(order + offset, append(data))
            length = len(data) // struct.calcsize(order + _TYPES[kind])
            table += struct.pack(f"{order}HH{offset}{width}s", code, kind, length, inline)
        return append(table + bytes(width))

    version = struct.pack(order + "3H", 43, 8, 0) if big else struct.pack(order + "H", 42)
    append((b"II" if order == "<" else b"MM") + version + bytes(width))
    link = width  # where the offset of the next directory belongs
    for each in directories:
        at = directory(each)
        following = file.tell() - width
        file.seek(link)
        file.write(struct.pack(order + offset, at))
        link = following


def to_bytes(directory: Directory) -> bytes:
    """A TIFF file, or an EXIF block, with that one directory."""
    buffer = io.BytesIO()
    write([directory], buffer)
    return buffer.getvalue()
