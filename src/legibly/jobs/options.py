"""What the user can ask of a job."""

import re
from dataclasses import dataclass, field, replace

from legibly.errors import InputError
from legibly.files.document import Picture
from legibly.restore import Box, RestoreSettings, as_regions

_RANGE = re.compile(r"([0-9]{1,9})?\s*(?:([-–])\s*([0-9]{1,9})?)?")
_LAST = 10**9  # stands for the last page in a range such as 5-


@dataclass(frozen=True)
class Options:
    """The options of `legibly deblur` that apply to each file, for `run`.

    Args:
        settings: A `RestoreSettings`, with the options that change pixels.
        pages: Restore only these, such as "1-3,7" or "5-".
        password: Opens encrypted PDFs.
        overwrite: Replace existing outputs.
        void_signatures: Change signed PDFs.
        check: Give verdicts, and write nothing.
        text: Read the text, and write it beside the output.
        searchable: Put the text into a PDF, as an invisible layer.

    >>> from legibly.restore import RestoreSettings
    >>> Options(RestoreSettings(clean=True), pages="1-3").page_ranges()
    [range(1, 4)]
    """

    settings: RestoreSettings = field(default_factory=RestoreSettings)
    pages: str | None = None
    password: str = field(default="", repr=False)
    overwrite: bool = False
    void_signatures: bool = False
    check: bool = False
    text: bool = False
    searchable: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.pages, str | None):
            raise InputError(f"pages is text, like '1-3,7', not {self.pages!r}.")
        self.page_ranges()

    def page_ranges(self) -> list[range]:
        """The page numbers asked for, from 1, sorted and with overlaps merged."""
        ranges = map(_page_range, ("1-" if self.pages is None else self.pages).split(","))
        merged: list[range] = []
        for new in sorted(ranges, key=lambda pages: pages.start):
            if merged and new.start <= merged[-1].stop:
                merged[-1] = range(merged[-1].start, max(merged[-1].stop, new.stop))
            else:
                merged.append(new)
        return merged

    def settings_for(self, scan: Picture) -> RestoreSettings:
        """The settings, with their regions in the pixels of `scan`."""
        return replace(self.settings, regions=scan.boxes_in_pixels(self.settings.regions))

    def as_text(self) -> str:
        """The options that affect an output. Two runs that agree in these give the same file."""
        ranges = ",".join(
            f"{pages.start}-{'' if pages[-1] == _LAST else pages[-1]}" for pages in self.page_ranges()
        )
        given = vars(self.settings) | {"pages": ranges, "searchable": self.searchable}
        # Version 1 of the provenance lists none of these, so they appear only when they are set.
        unset = {"regions": (), "scale": 1, "searchable": False}
        return " ".join(f"{name}={value}" for name, value in given.items() if value != unset.get(name))


def parse_region(text: str) -> Box:
    """A box from text such as `10,20,300,80`, or `[10, 20, 300, 80]` as `--json` prints it."""
    try:
        left, top, right, bottom = (round(float(edge)) for edge in text.strip("[]() \r\n\t").split(","))
    except (ValueError, OverflowError):
        raise InputError(f"{text!r} is no region. Write LEFT,TOP,RIGHT,BOTTOM, like 10,20,300,80.") from None
    return as_regions([(left, top, right, bottom)])[0]


def _page_range(text: str) -> range:
    match = _RANGE.fullmatch(text.strip())
    if match and (match[1] or match[3]):
        first = int(match[1] or 1)
        last = int(match[3] or _LAST) if match[2] else first
        if 1 <= first <= last:
            return range(first, last + 1)
    raise InputError(f"{text.strip()!r} is no page range. Write pages from 1, like 1-3,7 or 5-.")
