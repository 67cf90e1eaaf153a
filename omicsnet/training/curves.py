"""curves.csv: the metrics of all of a run's networks, by epoch."""

import locale
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pytorch_lightning.loggers.csv_logs import ExperimentWriter

from omicsnet.training.runtime import LOSSES


class Curves(ExperimentWriter):
    """The writer of Lightning's `CSVLogger`, which adds a column when a new metric appears."""

    NAME_METRICS_FILE = "curves.csv"

    def log_epoch(self, network: str, epoch: int, metrics: Mapping[str, float]) -> None:
        """Append a row."""
        row: dict[str, Any] = {**metrics, "network": network, "epoch": epoch}
        self.log_metrics(row)
        self.save()

    def finish(self) -> None:
        """Put the network, the epoch and the losses first, in place of Lightning's order."""
        if (path := Path(self.metrics_file_path)).exists():
            rows = pd.read_csv(path, dtype=str, na_filter=False, encoding=locale.getencoding())
            rows.drop(columns="step").set_index(["network", "epoch", *LOSSES]).to_csv(path)
