"""The settings that a new run starts from, which depend on its network and its data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from legibly.network import ARCHITECTURES, GuidedModel, Model, Network
from legibly.training.settings import Settings, with_changes
from legibly.training.task import TaskSample

CAMERA_EPOCH = 4096  # crops; their damage is fresh each time, so a pass over all of them means little
LEAST_EPOCH_STEPS = 50  # a small dataset is repeated to fill them, unless the user counts the epochs
FINE_TUNING_RATE = 5e-4
GUIDED_RATE = 1e-4  # at 5e-4, a short run cost the shipped model 2.5 dB on shake, even with rehearsal
SHALLOW_RATE = 0.01  # Adam's for `small` and `large`, which gain 1 to 4 dB over 0.001 in a short run
REHEARSAL = 0.5  # the share of crops with the shipped model's own damage, so that it does not forget that


def is_unet(network: str | Network | Model) -> bool:
    if isinstance(network, Network):
        return network.weights.keys() == ARCHITECTURES["unet"]().weights.keys()
    return network == "unet"


def follows_practical(network: str | Network | Model, recipe: str) -> bool:
    """Whether the practical's SGD is the default. It is slow on `unet`, and unstable on photos of pages."""
    if isinstance(network, Model) or is_unet(network):
        return False
    return isinstance(network, Network) or recipe in ("practical", "custom")


def first_settings(
    network: str | Network | Model, sample: TaskSample, given: Mapping[str, Any], has_own_preprocessing: bool
) -> Settings:
    """The `given` settings, with defaults for the rest."""
    recipe, usual = sample.data.recipe, Settings()
    if not follows_practical(network, recipe):
        usual = replace(usual, optimizer="adam", schedule="cosine")
        if network in ("small", "large") and "optimizer" not in given:
            usual = replace(usual, learning_rate=SHALLOW_RATE)
    if isinstance(network, Model):
        usual = replace(usual, learning_rate=FINE_TUNING_RATE)
    if isinstance(network, GuidedModel):
        usual = replace(usual, learning_rate=GUIDED_RATE, loss="rms", rehearsal=REHEARSAL)
    if recipe == "camera":
        usual = replace(usual, epoch_size=CAMERA_EPOCH)
    if recipe == "pairs":
        usual = replace(usual, augment=sample.symmetry)
        if isinstance(network, str) and not has_own_preprocessing and sample.is_mask:
            usual = replace(usual, loss="cross_entropy")

    settings = with_changes(usual.as_plain_data(), given)
    if recipe == "practical" or given.keys() & {"epochs", "epoch_size", "repeats"}:
        return settings
    return replace(settings, repeats=-(-LEAST_EPOCH_STEPS // settings.steps(len(sample.data.train))))
