import pytest
import torch

from legibly.data import Damage, open_dataset


@pytest.fixture(scope="module")
def dataset(camera_folder):
    return open_dataset(camera_folder)


def test_training_damage_follows_the_seed(dataset):
    first, again, other = (dataset.train.batch([0, 5, 9], seed)[0] for seed in (1, 1, 2))
    assert first.shape == (3, 128, 128, 1) and first.dtype == torch.float32
    assert torch.equal(first, again) and not torch.equal(first, other)


def test_validation_damage_ignores_the_seed(dataset):
    assert torch.equal(dataset.validation.batch([0, 1], 1)[0], dataset.validation.batch([0, 1], 2)[0])


def test_a_crop_does_not_depend_on_its_batch(dataset):
    whole = dataset.train.batch(torch.arange(24), seed=3)
    parts = [dataset.train.batch(indices, seed=3) for indices in (range(7), range(7, 24))]
    for half, pieces in zip(whole, zip(*parts, strict=True), strict=True):
        assert (half != torch.cat(pieces)).float().mean() < 1e-3  # rounding may tip a few pixels


def test_sharp_crops_come_in_any_size_around_one_centre(dataset):
    small, large = (dataset.train.sharp_crops([14], 0, size) for size in (32, 64))
    assert torch.equal(small, large[:, 16:48, 16:48])
    assert dataset.train.sharp_crops([0], 0, 1000).shape == (1, 1000, 1000, 1)


def test_the_digest_tells_crop_sizes_and_damage_apart(dataset, camera_folder):
    others = open_dataset(camera_folder, crop=96), open_dataset(camera_folder, damage=Damage(noisy=0))
    assert len({dataset.digest, *(other.digest for other in others)}) == 3
    assert open_dataset(str(camera_folder)).digest == dataset.digest


def test_examples_are_large_and_damaged(dataset):
    [(damaged, sharp)] = dataset.examples()
    assert damaged.shape == sharp.shape == (512, 512, 1) and (damaged != sharp).any()
