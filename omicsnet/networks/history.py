"""The record of one network's training."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class History:
    # Indexed by epoch: train_loss and validation_loss.
    losses: pd.DataFrame
    # The epoch whose weights were kept.
    best_epoch: int
    seconds: float
    # The kept weights' validation error as a share of that of predicting each feature's mean.
    loss_share: float | None = None
