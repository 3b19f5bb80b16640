"""Real processes: one that is killed, and two that train together."""

import subprocess
import sys

import numpy as np

from legibly.data import open_dataset


def test_a_killed_process_resumes_to_the_same_weights(train, weights, noisy_colour, tmp_path):
    options = "--epochs", "12", "--batch-size", "2", "--optimizer", "adam", "--schedule", "cosine"
    command = [sys.executable, "-m", "legibly", "train", noisy_colour, "--run", tmp_path / "run", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("Epoch 1:")
        process.kill()
    assert not (tmp_path / "run" / "snapshots" / "epoch-0012.safetensors").exists()

    train(network=None, dataset=noisy_colour)
    train("whole", "small", noisy_colour, epochs=12, batch_size=2, optimizer="adam", schedule="cosine")
    for file in "last.safetensors", "model.safetensors":
        np.testing.assert_array_equal(weights(file=file), weights("whole", file))


def test_two_processes_under_torchrun_equal_one(train, weights, noisy_colour, tmp_path):
    # Of the five crops, the first batch is four, which each process takes in two parts, and
    # the second is one, which leaves a process without.
    assert len(open_dataset(noisy_colour).train) == 5
    settings = {"batch_size": 4, "sub_batches": 2, "learning_rate": 0.002}
    settings |= {"optimizer": "sgd", "schedule": "constant"}  # Adam would hide a wrong scale of the gradients
    train(network="small", dataset=noisy_colour, epochs=1, **settings)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = ["-m", "--", "legibly", "train", noisy_colour, "--run", tmp_path / "run", "--epochs", "3"]
    output = subprocess.run(
        [*torchrun, "--nproc-per-node=2", *command], capture_output=True, text=True, timeout=300
    )
    assert output.returncode == 0, output.stderr
    assert [line[:7] for line in output.stdout.splitlines()] == ["Epoch 2", "Epoch 3", "The bes"]

    alone = train("alone", "small", noisy_colour, epochs=3, **settings)
    np.testing.assert_allclose(weights(), weights("alone"), atol=1e-6)
    for together, single in zip(train(network=None, dataset=noisy_colour), alone, strict=True):
        for column in "train_loss", "val_loss", "val_psnr", "input_psnr":
            np.testing.assert_allclose(together[column], single[column], rtol=1e-4)
