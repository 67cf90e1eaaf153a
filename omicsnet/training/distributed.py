"""Training one network in several processes."""

import logging
import tempfile
import warnings
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.strategies import DDPStrategy

from omicsnet.training.callbacks import Recorder


def silence_lightning() -> None:
    """Hide Lightning's advice, in this process."""
    for library in ("pytorch_lightning", "lightning_fabric", "torch.multiprocessing.spawn"):
        logging.getLogger(library).setLevel(logging.ERROR)
        warnings.filterwarnings("ignore", module=library)


class LocalDDP(DDPStrategy):
    """Spawned processes that meet in `folder`, and leave the recorder's state there."""

    def __init__(self, folder: Path, recorder: Recorder) -> None:
        super().__init__(start_method="spawn")
        self.folder, self.recorder, self.record = folder, recorder, folder / "record.pt"
        self._trained = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Unpickling is the first thing that a spawned process does, before any hook.
        silence_lightning()
        super().__setstate__(state)

    def setup_distributed(self) -> None:
        # Lightning would choose a port seconds before it listens there, and keep it for later fits.
        torch.distributed.init_process_group(
            "gloo" if self.root_device.type == "cpu" else "nccl",
            init_method=f"file://{self.folder / 'store'}",
            rank=self.local_rank,
            world_size=self.num_processes,
        )
        super().setup_distributed()
        # Lightning never deletes the folder in which it hands back the weights.
        tempfile.tempdir = str(self.folder)

    def on_train_end(self) -> None:
        self._trained = True
        if self.is_global_zero:
            torch.save(self.recorder.state_dict(), self.record)

    def teardown(self) -> None:
        super().teardown()
        # Lightning leaves gloo's threads running. One that is late in letting go of a tensor meets
        # an interpreter that is shutting down, and aborts a process whose work was done.
        if self._trained:
            torch.distributed.destroy_process_group()
