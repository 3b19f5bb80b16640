"""Ending cleanly when the system asks a process to end."""

import signal
from collections.abc import Callable
from types import FrameType


def on_termination(handler: Callable[[int, FrameType | None], object]) -> None:
    """Handle SIGTERM, and the SIGHUP of a closed terminal. One that is ignored, as under nohup, stays so."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, handler)
