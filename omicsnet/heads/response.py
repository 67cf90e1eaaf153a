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

    def linearised(self, covariates: Floats, rows: Bools) -> tuple[Floats, Floats]:
        """Return the least-squares problem nearest to the likelihood, among some rows.

        That is the residuals, by output, of a model with covariates alone, and the factor by
        which each row's features are multiplied. An unknown number stays NaN.
        """
        values, factors = self.values[rows], np.ones(rows.sum())
        if self.kind == "classes":
            shares = values.mean(axis=0).clip(min=1e-9)
            values = (values - shares) / np.sqrt(shares)
            factors *= np.sqrt(len(shares) - 1) / len(shares)
        elif self.kind == "risk":
            sets = RiskSets(values[:, 0], values[:, 1] > 0)
            hazard = sets.exposure(1 / sets.total(np.ones((len(values), 1)))[:, 0])
            factors = np.sqrt(hazard[np.argsort(sets.order)] + 1e-9)
            values = (values[:, 1:] - factors[:, None] ** 2) / factors[:, None]
        design = covariates[rows] * factors[:, None]
        return values - design @ np.linalg.lstsq(design, np.nan_to_num(values))[0], factors
