"""Photoshop's resource blocks, in which JPEG and PNG files keep IPTC records (captions and credits)."""

import struct

_IPTC = b"8BIM\x04\x04"


def iptc_in(blocks: bytes) -> bytes:
    """The IPTC records among the blocks, if there are any."""
    at = 0
    while blocks.startswith(b"8BIM", at) and at + 12 <= len(blocks):
        start = at + 12 + blocks[at + 6] // 2 * 2  # after a name padded to even length, and the size
        size = int.from_bytes(blocks[start - 4 : start])
        if blocks.startswith(_IPTC, at):
            return blocks[start : start + size]
        at = start + size + size % 2
    return b""


def wrap_iptc(iptc: bytes) -> bytes:
    """One block that holds the records."""
    return _IPTC + struct.pack(">HI", 0, len(iptc)) + iptc + bytes(len(iptc) % 2)
