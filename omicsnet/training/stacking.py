"""Stacking, as a callback that runs when the FFNN base learner has learned the clusters."""

import pytorch_lightning as pl

from omicsnet.heads.problem import Learned, Problem
from omicsnet.heads.stacking import Stacked, fit_stack
from omicsnet.settings.classifier import ClassifierSettings
from omicsnet.training.classifiers import FfnnModule, FusionHeadModule, train_ffnn
from omicsnet.training.runtime import Runtime


class StackingCallback(pl.Callback):
    """Trains the other learners on the FFNN's folds, and fuses them all into `stacked`."""

    stacked: Stacked

    def __init__(self, settings: ClassifierSettings, runtime: Runtime, name: str) -> None:
        self.settings, self.runtime, self.name = settings, runtime, name

    def on_fit_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        assert isinstance(pl_module, FfnnModule)
        self.stack(pl_module.problem, {"ffnn": pl_module.learned()})

    def stack(self, problem: Problem, trained: dict[str, Learned]) -> None:
        self.stacked = fit_stack(problem, self.settings, trained=trained, learn_head=self._head)

    def _head(self, problem: Problem) -> Learned:
        module = FusionHeadModule(problem, self.settings.ffnn)
        train_ffnn(module, self.runtime, name=f"fusion head {self.name}")
        return module.learned()


def train_stack(
    problem: Problem, settings: ClassifierSettings, runtime: Runtime, *, name: str
) -> Stacked:
    callback = StackingCallback(settings, runtime, name)
    if "ffnn" in settings.learners:
        module = FfnnModule(problem, settings.ffnn)
        train_ffnn(module, runtime, name=f"classifier {name}", callbacks=[callback])
    else:
        callback.stack(problem, {})
    return callback.stacked
