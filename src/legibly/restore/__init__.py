"""From a blurred page to a sharp one, with a verdict on how far to trust it."""

from legibly.restore.page import Box, Restored, Settings, restore
from legibly.restore.verdict import Verdict

__all__ = ["Box", "Restored", "Settings", "Verdict", "restore"]
