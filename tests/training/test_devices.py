"""The choice of device, with stand-ins for the cards, and where modules put their tensors."""

import pytest
import pytorch_lightning as pl
import torch

from omicsnet.errors import InputError
from omicsnet.settings.trainer import TrainerSettings
from omicsnet.training.devices import choose_gpus
from omicsnet.training.runtime import Runtime


def chosen(slot=0, **settings):
    return choose_gpus(Runtime(TrainerSettings(**settings), slot=slot))


def test_jobs_take_turns_at_the_gpus(gpus):
    gpus(4)

    assert [chosen(slot)[0] for slot in range(5)] == [[0], [1], [2], [3], [0]]
    assert [chosen(slot, devices=2)[0] for slot in range(3)] == [[0, 1], [2, 3], [0, 1]]
    assert choose_gpus(Runtime(slot=3).for_refit(1)) == ([3], None)
    assert chosen(accelerator="cpu") == ([], None)


def test_without_a_card_auto_says_nothing(gpus):
    gpus(0)

    assert chosen() == chosen(devices=2) == ([], None)


def test_auto_passes_over_a_card_that_is_counted_but_does_not_work(gpus):
    gpus(2, broken=[1])

    assert chosen() == ([0], None)
    for found, note in (chosen(1), chosen(devices=2)):
        assert found == [] and "GPU 1" in note and "too old" in note and "\n" not in note


@pytest.mark.parametrize(
    ("count", "broken", "settings", "expected"),
    [
        (0, [], {"accelerator": "gpu"}, "finds 0.*trainer=cpu"),
        (1, [0], {"accelerator": "gpu"}, "too old.*trainer=cpu"),
        (1, [], {"devices": 2}, "trainer.devices=1"),
    ],
)
def test_gpus_that_are_asked_for_and_not_there_are_refused(gpus, count, broken, settings, expected):
    gpus(count, broken)

    with pytest.raises(InputError, match=expected):
        chosen(**settings)


class Shifted(pl.LightningModule):
    def __init__(self, shift):
        super().__init__()
        self.network, self.shift = torch.nn.Linear(3, 3), shift
        self.register_buffer("buffer", torch.ones(3))
        self.attribute = torch.ones(3)

    def training_step(self, batch):
        return (self.network(batch[0]) + self.shift(self, batch[0])).sum()

    validation_step = training_step


def test_the_placement_check_passes_tensors_that_follow_the_module(check_placement):
    module = Shifted(lambda module, x: module.buffer + torch.randn_like(x))

    check_placement(module, [torch.ones(2, 3)])

    assert module.device.type == "cpu"


@pytest.mark.parametrize(
    "shift",
    [
        lambda module, x: module.attribute,
        lambda module, x: torch.randn(x.shape),
        lambda module, x: x @ torch.eye(3),
    ],
)
def test_the_placement_check_finds_a_tensor_on_the_cpu(check_placement, shift):
    with pytest.raises(RuntimeError, match="device"):
        check_placement(Shifted(shift), [torch.ones(2, 3)])
