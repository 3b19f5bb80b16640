import math

import pytest

from legibly.errors import InputError
from legibly.training import Settings
from legibly.training.schedules import warm_up
from legibly.training.settings import with_changes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epochs": 0}, "epochs must be a whole number of 1 or more"),
        ({"batch_size": 2.5}, "batch_size must be a whole number"),
        ({"seed": -1}, "seed must be a whole number of 0 or more"),
        ({"epochs": None}, "needs a length"),
        ({"minutes": 0}, "needs a length"),
        ({"minutes": math.inf}, "minutes must be"),
        ({"learning_rate": math.nan}, "learning_rate must be"),
        ({"learning_rate": "0.1"}, "learning_rate must be"),
        ({"learning_rate": []}, "learning_rate must be"),
        ({"learning_rate": [0.1, -0.1]}, "learning_rate must be"),
        ({"momentum": 1}, "below 1"),
        ({"optimizer": "adagrad", "momentum": 0.5}, "has no momentum"),
        ({"optimizer": "lion"}, "one of sgd, nesterov"),
        ({"loss": abs}, "loss must be one of l2, l1"),
        ({"rate_multipliers": {"conv1": -1}}, "multiplier must be"),
        ({"augment": True}, "augment must be one of none, flips, all"),
        ({"rehearsal": 1}, "rehearsal must be 0 or more and below 1"),
        ({"repeats": 0}, "repeats must be a whole number of 1"),
        ({"lr": 0.1}, "must be one of epochs.*not 'lr'"),
    ],
)
def test_a_senseless_setting_is_refused_by_name(settings, message):
    with pytest.raises(InputError, match=message):
        with_changes(Settings().as_plain_data(), settings)


def test_schedules_scale_each_epochs_rate():
    listed = Settings(learning_rate=[0.3, 0.2])
    assert [listed.rate(epoch, 0, 0.5) for epoch in (1, 2, 9)] == [0.3, 0.2, 0.2]
    step, cosine = (Settings(learning_rate=2, schedule=name) for name in ("step", "cosine"))
    assert [step.rate(1, 0, progress) for progress in (0.4, 0.6, 0.8)] == pytest.approx([2, 0.2, 0.02])
    assert [cosine.rate(1, 500, progress) for progress in (0, 0.5, 1)] == pytest.approx([2, 1, 0])
    linear = Settings(learning_rate=2, schedule="linear")
    assert [linear.rate(1, 500, progress) for progress in (0.1, 0.55, 1)] == pytest.approx([2, 1, 0])


@pytest.mark.parametrize(("length", "first_at_full_rate"), [(20, 9), (100, 30), (10_000, 199)])
def test_warming_up_ends_well_within_a_short_run(length, first_at_full_rate):
    assert [warm_up(step, step / length) for step in range(length)].index(1) == first_at_full_rate


def test_the_shortest_run_still_warms_up():
    assert warm_up(1, 0.5) == pytest.approx(0.2)


def test_one_limit_of_length_lifts_the_other():
    timed = with_changes(Settings().as_plain_data(), {"minutes": 5})
    counted = with_changes(timed.as_plain_data(), {"epochs": 3})
    assert [(s.epochs, s.minutes) for s in (timed, counted)] == [(None, 5), (3, None)]
