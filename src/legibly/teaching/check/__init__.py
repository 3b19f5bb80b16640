"""A check for each task of the lessons. Each returns `Feedback`, which names the mistake where it can."""

from legibly.teaching.check.deconvolution import wiener_strength
from legibly.teaching.check.derivatives import filter_derivative, l1, one_element, three_layers, two_layers
from legibly.teaching.check.feedback import Feedback
from legibly.teaching.check.filters import bias, colour_filters, convolution, output_size
from legibly.teaching.check.training import deblurring_network, noisy_batch, wide_network

__all__ = [
    "Feedback",
    "bias",
    "colour_filters",
    "convolution",
    "deblurring_network",
    "filter_derivative",
    "l1",
    "noisy_batch",
    "one_element",
    "output_size",
    "three_layers",
    "two_layers",
    "wide_network",
    "wiener_strength",
]
