import csv
import importlib
import os
import signal
import socket
from pathlib import Path

import pytest
import pytorch_lightning as pl
import torch

from omicsnet.settings.trainer import TrainerSettings
from omicsnet.training.curves import Curves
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


def test_a_resumed_fit_stops_early_at_the_same_epoch_on_the_same_weights(tmp_path):
    expected, expected_history = fit(max_epochs=100, patience=4)
    options = {"max_epochs": 100, "patience": 4}
    late = Signal(signal.SIGTERM, expected_history.best_epoch + 2)
    with pytest.raises(SystemExit):
        fit(Runtime(checkpoints=iter([tmp_path / "0.ckpt"])), callbacks=[late], **options)
    (moved := tmp_path / "moved").mkdir()
    saved = (tmp_path / "0.ckpt").rename(moved / "0.ckpt")

    afresh = Signal(signal.SIGINT, 0)
    module, history = fit(Runtime(checkpoints=iter([saved])), callbacks=[afresh], **options)

    assert history.losses.equals(expected_history.losses)
    assert history.best_epoch == expected_history.best_epoch
    assert all(map(torch.equal, module.parameters(), expected.parameters()))


def test_sigterm_after_the_last_epoch_is_not_lost(tmp_path):
    class Late(pl.Callback):
        def on_train_end(self, trainer, module):
            os.kill(os.getpid(), signal.SIGTERM)

    with pytest.raises(SystemExit, match="143"):
        fit(Runtime(checkpoints=iter([tmp_path / "0.ckpt"])), callbacks=[Late()])


class OddEpochs(pl.Callback):
    def on_train_epoch_end(self, trainer, module):
        if trainer.current_epoch % 2:
            self.log("pac", trainer.current_epoch / 8)


def test_a_further_metric_is_recorded_in_the_epochs_that_logged_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    curves = Curves(str(tmp_path))
    runtime = Runtime(log_epoch=curves.log_epoch)

    fit(runtime, name="NA", max_epochs=2)
    _, history = fit(runtime, name="données, 2", max_epochs=4, callbacks=[OddEpochs()])
    curves.finish()

    assert history.losses["pac"].fillna(0).tolist() == [0, 1 / 8, 0, 3 / 8]
    assert [path.name for path in tmp_path.iterdir()] == ["curves.csv"]
    with (tmp_path / "curves.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == ["network", "epoch", "train_loss", "validation_loss", "pac"]
    assert [row[0] for row in rows] == ["NA"] * 2 + ["données, 2"] * 4
    assert [row[4] for row in rows] == ["", "", "", "0.125", "", "0.375"]
    assert [float(row[3]) for row in rows[2:]] == history.losses["validation_loss"].tolist()


# Spawned processes must be able to import what they are sent.
SPAWNED = """
import os
import signal
from pathlib import Path

import pytorch_lightning as pl
from test_runner import OddEpochs, Regression


class NoThreadLeft(pl.Callback):
    def teardown(self, trainer, module, stage):
        names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
        assert not any("gloo" in name for name in names)


class Killed(pl.Callback):
    def on_train_start(self, trainer, module):
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def spawned(tmp_path, monkeypatch):
    (tmp_path / "spawned.py").write_text(SPAWNED)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(Path(__file__).parent)
    return importlib.import_module("spawned")


def fit_in_two(spawned, *callbacks):
    runtime, module = Runtime(TrainerSettings("cpu", devices=2)), spawned.Regression()
    options = {"name": "test", "max_epochs": 2, "patience": 2, "callbacks": callbacks}
    return train(module, noisy_data(), runtime, **options)


def test_two_processes_need_no_port_and_leave_no_thread_or_file(spawned, tmp_path, monkeypatch):
    ends = []

    class Here(pl.Callback):
        def on_fit_end(self, trainer, module):
            ends.append(module.eval().loss(noisy_data().validation).item())

    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("MASTER_PORT", str(taken.getsockname()[1]))
        history = fit_in_two(spawned, spawned.OddEpochs(), spawned.NoThreadLeft(), Here())

    assert history.losses["pac"].fillna(0).tolist() == [0, 1 / 8]
    assert ends == [pytest.approx(history.losses["validation_loss"].min())]
    assert not list(scratch.glob("tmp*"))


def test_a_killed_training_process_is_a_failure_of_the_system(spawned):
    with pytest.raises(OSError, match="SIGKILL"):
        fit_in_two(spawned, spawned.Killed())
