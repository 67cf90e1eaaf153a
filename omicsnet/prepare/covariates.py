"""Taking a covariate's effect out of a layer, also for patients whose covariate is unknown."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.stats.arrays import Floats

_RIDGE = 1e-3
# The effect of a smaller group would be its patients' own values, stored in the model.
_MIN_GROUP = 3


@dataclass(frozen=True)
class Removal:
    """Reads the covariates off the patient's own features, then subtracts their effects."""

    reader: Floats  # features by covariates
    effects: Floats  # covariates by features

    def apply(self, centred: Floats) -> Floats:
        return centred - (centred @ self.reader) @ self.effects


def fit_removal(centred: Floats, covariates: pd.DataFrame) -> Removal | None:
    """Fit on the patients who have every covariate. None where the covariates do not vary."""
    known = covariates.notna().all(axis=1).to_numpy()
    for _, column in covariates.items():
        if column.nunique() == 2 or not pd.api.types.is_numeric_dtype(column):
            sizes = column[known].value_counts()
            known = known & column.isin(sizes.index[sizes >= _MIN_GROUP]).to_numpy()
    design = pd.get_dummies(covariates[known], drop_first=True).astype(float)
    design = design.loc[:, design.std() > 0]
    if design.empty:
        return None
    targets = ((design - design.mean()) / design.std()).to_numpy()
    values = centred[known].astype(float) - centred[known].mean(axis=0)
    wide = values.shape[1] > len(values)
    gram = values @ values.T if wide else values.T @ values
    gram += (_RIDGE * np.trace(gram) / len(gram) + 1e-12) * np.eye(len(gram))
    if wide:
        reader = values.T @ np.linalg.solve(gram, targets)
    else:
        reader = np.linalg.solve(gram, values.T @ targets)
    return Removal(reader, np.linalg.lstsq(targets, values)[0])
