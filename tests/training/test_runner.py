import os
import signal

import pytest
import pytorch_lightning as pl
import torch

from omicsnet.errors import InputError
from omicsnet.settings.trainer import TrainerSettings
from omicsnet.training.data import TensorData
from omicsnet.training.runner import train
from omicsnet.training.runtime import Runtime


class Regression(pl.LightningModule):
    """Dropout, momentum and a schedule: everything that a resumed fit has to get right."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.network = torch.nn.Sequential(
            torch.nn.Linear(8, 32), torch.nn.Dropout(0.1), torch.nn.Linear(32, 1)
        )

    def loss(self, batch):
        return torch.nn.functional.mse_loss(self.network(batch[0]), batch[1])

    def training_step(self, batch):
        loss = self.loss(batch)
        self.log("train_loss", loss, on_step=False, on_epoch=True, batch_size=len(batch[0]))
        return loss

    def validation_step(self, batch):
        self.log("validation_loss", self.loss(batch), batch_size=len(batch[0]))

    def configure_optimizers(self):
        optimiser = torch.optim.Adam(self.parameters(), lr=0.05)
        schedule = torch.optim.lr_scheduler.ExponentialLR(optimiser, 0.99)
        return [optimiser], [{"scheduler": schedule, "interval": "step"}]


class Signal(pl.Callback):
    def __init__(self, number, epoch):
        self.number, self.epoch = number, epoch

    def on_train_batch_start(self, trainer, module, batch, index):
        if (trainer.current_epoch, index) == (self.epoch, 1):
            os.kill(os.getpid(), self.number)


def noisy_data():
    generator = torch.Generator().manual_seed(1)
    inputs = torch.randn(45, 8, generator=generator)
    targets = inputs[:, :1] + torch.randn(45, 1, generator=generator)
    # 25 rows in batches of 8 end in a batch of one.
    return TensorData((inputs[:25], targets[:25]), (inputs[25:], targets[25:]), batch_size=8)


def fit(runtime=None, **options):
    module = Regression()
    options = {"name": "test", "max_epochs": 8, "patience": 8} | options
    return module, train(module, noisy_data(), runtime or Runtime(), **options)


def test_training_stops_early_and_callbacks_see_the_best_weights(capfd):
    seen = []

    class Look(pl.Callback):
        def on_fit_end(self, trainer, module):
            seen.append(module.eval().cpu().loss(noisy_data().validation).item())

    _, history = fit(max_epochs=100, patience=3, callbacks=[Look()])

    losses = history.losses["validation_loss"]
    assert len(losses) == history.best_epoch + 4 < 100
    assert seen == [pytest.approx(losses.min())]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("number", "raised", "seconds"),
    [(signal.SIGTERM, SystemExit, 1000), (signal.SIGINT, KeyboardInterrupt, 0)],
)
@pytest.mark.parametrize("epoch", [1, 4])
def test_an_interrupted_fit_resumes_to_the_same_weights(tmp_path, number, raised, seconds, epoch):
    def runtime():
        trainer = TrainerSettings(checkpoint_seconds=seconds)
        return Runtime(trainer, checkpoints=iter([tmp_path / "0.ckpt"]))

    expected, expected_history = fit()
    with pytest.raises(raised):
        fit(runtime(), callbacks=[Signal(number, epoch)])
    # Starting afresh would meet this signal.
    module, history = fit(runtime(), callbacks=[Signal(signal.SIGINT, 0)])

    assert history.losses.equals(expected_history.losses)
    assert all(map(torch.equal, module.parameters(), expected.parameters()))


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_an_absent_gpu_is_refused():
    with pytest.raises(InputError, match="trainer=cpu"):
        fit(Runtime(TrainerSettings(accelerator="gpu")))
