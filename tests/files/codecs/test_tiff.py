import numpy as np
import pytest
import tifffile
from PIL import Image

from legibly.files.image_page import ONE_BIT
from tests.files.samples import marked, rewrite, text_page


def stored(page):
    handle = page.parent.filehandle
    return [data for data, _ in handle.read_segments(page.dataoffsets, page.databytecounts)]


@pytest.mark.parametrize("options", [{}, {"bigtiff": True}, {"byteorder": ">"}])
def test_pages_that_are_not_restored_keep_their_bytes_and_all_keep_their_tags(tmp_path, options):
    grey, colour = np.asarray(text_page()), np.asarray(text_page("RGB"))
    with tifffile.TiffWriter(tmp_path / "in.tif", **options) as tiff:
        tiff.write(grey > 128, description="fax", metadata=None)
        tiff.write(
            grey,
            compression="lzw",
            resolution=(300, 200),
            extratags=[(65000, "d", 2, (1.5, 2.5))],
            metadata=None,
        )
        tiff.write(colour, compression="jpeg", tile=(32, 32), metadata=None)
        tiff.write(grey.astype(np.float32), metadata=None)
    seen = rewrite(tmp_path / "in.tif", tmp_path / "out.tif", pages=[0, 1, 3])
    assert seen[0] == ONE_BIT
    assert "floating-point" in seen[2]
    with tifffile.TiffFile(tmp_path / "in.tif") as before, tifffile.TiffFile(tmp_path / "out.tif") as after:
        assert [stored(a) == stored(b) for a, b in zip(before.pages, after.pages, strict=True)] == [
            1,
            0,
            1,
            1,
        ]
        assert after.pages[0].description == "fax"
        page = after.pages[1]
        assert np.array_equal(page.asarray(), marked(grey))
        assert (page.compression.name, page.resolution, page.tags[65000].value) == (
            "LZW",
            (300, 200),
            (1.5, 2.5),
        )


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_white_is_zero_is_seen_as_it_looks(tmp_path, dtype):
    tifffile.imwrite(tmp_path / "in.tif", np.zeros((20, 40), dtype), photometric="miniswhite")
    ((seen,),) = rewrite(tmp_path / "in.tif", tmp_path / "out.tif")
    assert seen.min() == np.iinfo(dtype).max
    with tifffile.TiffFile(tmp_path / "out.tif") as after:
        assert after.pages[0].photometric.name == "MINISBLACK"
        assert np.array_equal(after.asarray(), marked(seen))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_colour_in_separate_planes_is_read(tmp_path, rng, dtype):
    planes = rng.integers(0, 256, (3, 20, 40), dtype)
    tifffile.imwrite(tmp_path / "in.tif", planes, photometric="rgb", planarconfig="separate")
    ((seen,),) = rewrite(tmp_path / "in.tif", tmp_path / "out.tif")
    assert np.array_equal(seen, planes.transpose(1, 2, 0))


def test_fax_coding_survives_beside_a_restored_page(tmp_path):
    fax = text_page("1")
    fax.encoderinfo = {"compression": "group4"}
    text_page().save(tmp_path / "in.tif", save_all=True, append_images=[fax])
    rewrite(tmp_path / "in.tif", tmp_path / "out.tif")
    with Image.open(tmp_path / "out.tif") as after:
        after.seek(1)
        assert (after.info["compression"], after.tobytes()) == ("group4", fax.tobytes())
