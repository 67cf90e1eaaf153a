"""How well each assay assigns patients."""

from dataclasses import dataclass

import pandas as pd

METRICS = ("accuracy", "balanced_accuracy", "macro_f1", "auc", "calibration_error")
# The learner that makes the calls: the first fusion, calibrated.
FINAL = "final"


@dataclass(frozen=True)
class AssayTable:
    # A row for each input and learner: input, source (`features` or `codes`), learner, patients
    # (tested), held_out, then each of METRICS with its 95% interval in NAME_low and NAME_high.
    # `held_out` is False where the test patients helped to fit the network behind the codes.
    scores: pd.DataFrame
    # By input: the final learner's counts, with subtypes in rows and calls in columns.
    confusion: dict[str, pd.DataFrame]
    # What tuning chose: input, learner, setting, value.
    choices: pd.DataFrame
    # Sentences on what the figures are held out from, and on inputs that were skipped.
    notes: tuple[str, ...] = ()

    @property
    def final(self) -> pd.DataFrame:
        """The scores of the learner that makes the calls, indexed by input."""
        return self.scores[self.scores["learner"] == FINAL].set_index("input")
