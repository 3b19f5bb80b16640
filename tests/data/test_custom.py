import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import TensorDataset

from legibly.data import as_dataset
from legibly.errors import InputError


def noisy_greys(numbers, rng):
    sharp = np.ones((len(numbers), 8, 8)) * np.reshape(numbers, (-1, 1, 1)) / 100
    return sharp + rng.normal(0, 0.1, sharp.shape), sharp


def test_a_function_gets_separate_numbers_for_validation_and_a_seeded_generator():
    dataset = as_dataset(noisy_greys, size=100)
    assert (len(dataset.train), len(dataset.validation)) == (90, 10)
    damaged, sharp = dataset.validation.batch([3], seed=1)
    assert sharp.shape == (1, 8, 8, 1) and sharp.dtype == torch.float32 and sharp.max() == pytest.approx(0.93)
    assert torch.equal(damaged, dataset.validation.batch([3], seed=2)[0])
    first, again, other = (dataset.train.batch([3], seed)[0] for seed in (1, 1, 2))
    assert torch.equal(first, again) and not torch.equal(first, other)


def test_tensors_have_channels_first_and_arrays_last(rng):
    images = rng.integers(0, 256, (10, 6, 7, 3), np.uint8)
    tensors = torch.tensor(images).permute(0, 3, 1, 2) / 255
    for source in (TensorDataset(tensors, tensors), list(zip(images, images, strict=True))):
        dataset = as_dataset(source)
        np.testing.assert_allclose(dataset.train.batch([4, 2], 0)[0], images[[4, 2]] / 255, atol=1e-6)
        np.testing.assert_allclose(dataset.examples()[0][1], images[9] / 255, atol=1e-6)


def test_torch_augmentation_follows_the_seed_and_leaves_the_global_generator_alone():
    class Noise(torch.utils.data.Dataset):
        def __len__(self):
            return 4

        def __getitem__(self, index):
            return torch.rand(1, 8, 8), torch.zeros(1, 8, 8)

    state = torch.get_rng_state()
    dataset = as_dataset(Noise(), validation=Noise())
    first, again, other = (dataset.train.batch([0], seed)[0] for seed in (1, 1, 2))
    assert len(dataset.train) == len(dataset.validation) == 4
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_paths_are_opened_and_datasets_pass_through(camera_folder):
    dataset = as_dataset(camera_folder)
    assert dataset.recipe == "camera" and as_dataset(dataset) is dataset


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (7, "cannot be a dataset"),
        ([(np.zeros((8, 8)),) * 2], "at least one pair"),
        (lambda numbers, rng: np.zeros((1, 8, 8)), "pair"),
        (lambda numbers, rng: [np.zeros((5, 8, 8))] * 2, "asked for 1"),
        (lambda numbers, rng: [np.zeros((1, 3, 8, 8))] * 2, "channels last"),
        (lambda numbers, rng: [np.full((1, 8, 8), 255.0)] * 2, "0 to 1"),
        (lambda numbers, rng: [np.full((1, 8, 8), np.nan)] * 2, "NaN"),
        ([(np.zeros((side, 8)),) * 2 for side in (8, 9, 10)], "differ in size"),
    ],
)
def test_unusable_data_is_one_sentence(source, message):
    with pytest.raises(InputError, match=message):
        as_dataset(source).train.batch([0, 1], 0)


def test_a_palette_image_gives_its_colours_and_not_their_numbers():
    image = Image.new("P", (8, 8))
    image.putpalette([255, 0, 51])
    damaged, sharp = as_dataset([(image, Image.new("1", (8, 8), 1))] * 2).train.batch([0], 0)
    assert [*damaged[0, 0, 0].tolist(), *sharp[0, 0, 0].tolist()] == pytest.approx([1, 0, 0.2, 1])
