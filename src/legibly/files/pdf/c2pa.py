"""A PDF's content signature: a C2PA manifest, embedded as an "associated file" (/AF) of the document."""

import pikepdf
from pikepdf import Object


def remove_manifests(pdf: pikepdf.Pdf) -> bool:
    """Remove them all, and return whether there were any."""
    associated = pdf.Root.get("/AF", pikepdf.Array())
    files = list(associated) if isinstance(associated, pikepdf.Array) else [associated]
    manifests = [file for file in files if _is_manifest(file)]
    if not manifests:
        return False
    pdf.Root.AF = pikepdf.Array(file for file in files if not _is_manifest(file))
    for manifest in manifests:  # an annotation may lead to it too, so its embedded file (/EF) must go
        if "/EF" in manifest:
            del manifest["/EF"]
    for name in [name for name, file in pdf.attachments.items() if _is_manifest(file.obj)]:
        del pdf.attachments[name]
    return True


def _is_manifest(file: Object) -> bool:
    return isinstance(file, pikepdf.Dictionary) and file.get("/AFRelationship") == "/C2PA_Manifest"
