import numpy as np
import pytest
from PIL import Image

from tests.files.samples import SRGB, difference, look, marked, rewrite, text_page, tool

VIDEO = b"\0\0\0\x18ftypmp42" + bytes(range(256)) + b"\xff\xd9 and more"


def test_an_mpo_is_one_photo_and_keeps_its_other_pictures(tmp_path):
    source, output, first = tmp_path / "in.jpg", tmp_path / "out.jpg", text_page("RGB")
    first.save(source, "MPO", save_all=True, append_images=[first.rotate(180)], icc_profile=SRGB)
    assert len(rewrite(source, output)) == 1
    assert difference(look(output), marked(look(source))) < 2
    with Image.open(source) as before, Image.open(output) as after:
        main, other = after.mpinfo[0xB002]
        assert main["Size"] + other["Size"] == output.stat().st_size
        before.seek(1)
        after.seek(1)
        assert np.array_equal(before, after)


def test_a_cameras_second_view_keeps_its_bytes(tmp_path, shared):
    source = shared / "data/ordinary/mpo-camera.mpo"
    rewrite(source, tmp_path / "out.mpo")
    before, after = (tool("exiftool", "-b", "-MPImage2", path) for path in (source, tmp_path / "out.mpo"))
    assert before == after != b""


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
@pytest.mark.parametrize("video", [b"", VIDEO], ids=["still", "motion"])
def test_a_motion_photo_keeps_its_video_and_nothing_of_the_old_picture(tmp_path, options, video):
    source, output = tmp_path / "in.jpg", tmp_path / "out.jpg"
    text_page("RGB").save(source, comment=b"a thumbnail ends in \xff\xd9 too", **options)
    source.write_bytes(source.read_bytes() + video)
    rewrite(source, output)
    assert output.read_bytes().split(b"\xff\xd9", 2)[2] == video
