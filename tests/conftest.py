import os
from pathlib import Path

import numpy as np
import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime is imported


@pytest.fixture(scope="session")
def shared():
    """The evaluation data that lies beside the checkout, where there is any."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the evaluation data in ../shared")
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(0)
