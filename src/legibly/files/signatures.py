"""Content signatures (C2PA). They hold for the bytes of one file, so a rewritten file leaves them out."""

import logging

log = logging.getLogger(__name__)

CONTENT_SIGNATURE = "content signature"
C2PA_UUID = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")  # of the box in AVIF and HEIC


def is_c2pa(jumbf: bytes) -> bool:
    """Whether the body of a JUMBF box (ISO 19566-5, a container for metadata) holds C2PA manifests."""
    return jumbf[4:12] == b"jumdc2pa"


def warn_left_out(name: object, what: str) -> None:
    """Tell the user that the output lacks `what`, which the file `name` had."""
    log.warning("Left out the %s of %r: it holds only for the original.", what, str(name))
