"""Put restored images into a PDF, where several pages may share one image object."""

from collections import defaultdict
from contextlib import suppress
from copy import copy

import pikepdf
from pikepdf import Object

from legibly.files.pdf.content import content_of
from legibly.files.pdf.encoding import Encoded
from legibly.files.pdf.mosaic import ImageId

Replacements = dict[ImageId, dict[int, Encoded]]  # for each image, its new version on each page

_DAMAGE = pikepdf.PdfError, ValueError, TypeError, RecursionError


def replace_images(pdf: pikepdf.Pdf, replacements: Replacements) -> None:
    """Write the new versions, and empty `replacements`, so that no data is held twice.

    An image is overwritten if all the pages that show it agree. Otherwise each version is a new object.
    """
    pages = list(pdf.pages)
    # For each image and each page that shows it, the paths of resource names that lead to it.
    uses: dict[ImageId, dict[int, list[tuple[str, ...]]]] = defaultdict(lambda: defaultdict(list))
    for index, page in enumerate(pages if replacements else []):
        with suppress(*_DAMAGE):  # a damaged page shows nothing
            for placement in content_of(page).placements:
                uses[placement.image.objgen][index].append(placement.names)

    while replacements:
        image_id, versions = replacements.popitem()
        original = pdf.get_object(image_id)
        is_still_shown = bool(uses[image_id].keys() - versions.keys())
        objects: dict[bytes, Object] = {}  # by their data
        for index, encoded in versions.items():
            if encoded.data not in objects:
                objects[encoded.data] = _copied(pdf, original) if objects or is_still_shown else original
                encoded.write_to(objects[encoded.data])
            if objects[encoded.data] is not original:
                for names in dict.fromkeys(uses[image_id][index]):
                    _rebind(pdf, pages[index].obj, pages[index].resources, names, objects[encoded.data])


def _rebind(
    pdf: pikepdf.Pdf, owner: Object, inherited: Object, names: tuple[str, ...], image: Object
) -> None:
    """Make `names` lead from a page or form to `image`. All on the way is copied: others may share it."""
    owner.Resources = resources = copy(owner.get("/Resources", inherited))
    resources.XObject = copy(resources.XObject)
    name, inner = names[0], names[1:]
    resources.XObject[name] = _copied(pdf, resources.XObject[name]) if inner else image
    if inner:
        _rebind(pdf, resources.XObject[name], resources, inner, image)


def _copied(pdf: pikepdf.Pdf, stream: Object) -> Object:
    entries = {key: value for key, value in stream.items() if key != "/Length"}
    return pdf.make_stream(stream.read_raw_bytes(), entries)
