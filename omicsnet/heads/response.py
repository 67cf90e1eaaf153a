"""A target as the arrays that its likelihood reads."""

from dataclasses import dataclass

import numpy as np

from omicsnet.prepare.target import Target, TargetKind
from omicsnet.stats.arrays import Bools, Floats
from omicsnet.stats.cox import RiskSets


@dataclass(frozen=True)
class Response:
    """The training patients' targets, and their weights."""

    kind: TargetKind
    # Rows by an indicator of each class present; by time and event; or by standardised numbers.
    values: Floats
    weights: Floats

    @classmethod
    def of(cls, target: Target, balance: float) -> "Response":
        """`balance` is the power of a class's size that its patients' weights are divided by."""
        table = target.values
        if target.kind == "classes":
            codes = target.strata
            weights = np.bincount(codes)[codes] ** -float(balance)
            return cls("classes", np.eye(codes.max() + 1)[codes], weights / weights.mean())
        if target.kind == "numbers":
            table = (table - table.mean()) / table.std()
        return cls(target.kind, table.to_numpy(np.float64), np.ones(len(table)))

    @property
    def outputs(self) -> int:
        """How many scores a model gives each patient."""
        return 1 if self.kind == "risk" else self.values.shape[1]

    def residuals(self, covariates: Floats, rows: Bools) -> Floats:
        """Return the response of the least-squares problem nearest to the likelihood, in some rows.

        It is rows by outputs, less the covariates' part, and 0 for an unknown number. For a risk
        it starts from the martingale residuals.
        """
        values, design = self.values[rows], covariates[rows]
        if self.kind == "classes":
            shares = values.mean(axis=0).clip(min=1e-9)
            values = (values - shares) / np.sqrt(shares)
        elif self.kind == "risk":
            sets = RiskSets(values[:, 0], values[:, 1] > 0)
            hazard = sets.exposure(1 / sets.total(np.ones((len(values), 1)))[:, 0])
            values = values[:, 1:] - hazard[np.argsort(sets.order), None]
        left = values - design @ np.linalg.lstsq(design, np.nan_to_num(values))[0]
        return np.asarray(np.nan_to_num(left), np.float32)

    @property
    def information(self) -> float:
        """About how much a patient says of a score, where one number of unit noise says 1."""
        if self.kind == "classes":
            return (self.outputs - 1) / self.outputs**2
        return float(self.values[:, 1].mean()) if self.kind == "risk" else 1.0
