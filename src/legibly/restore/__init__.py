"""From a blurred page to a sharp one, with a verdict on how far to trust it."""

from legibly.restore.page import restore
from legibly.restore.result import Box, Restored, Settings
from legibly.restore.verdict import Verdict

__all__ = ["Box", "Restored", "Settings", "Verdict", "restore"]
