"""What the verdict measures."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Replication:
    # Mean adjusted Rand indices between the run's subtypes and those of refits.
    seed_agreement: float
    resample_agreement: float
    # Indexed by subtype: mean Jaccard overlap with its match, in columns seeds and resamples.
    by_subtype: pd.DataFrame
    # Indexed by patient: the share of refits that keep their subtype, in the same columns.
    by_patient: pd.DataFrame
