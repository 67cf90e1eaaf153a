"""Clinical covariates as columns of numbers, fitted to the training patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import as_text, key, to_numbers
from omicsnet.cohort.clinical.columns import is_unknown
from omicsnet.cohort.clinical.roles import main_stage
from omicsnet.stats.arrays import Floats
from omicsnet.stats.categories import natural_order

# A rarer level has no effect of its own: it could not be estimated, and might name a patient.
MIN_LEVEL = 5
_STAGES = {"0": 0.0, "I": 1.0, "II": 2.0, "III": 3.0, "IV": 4.0}
# A measurement is held within this many SDs of its training mean.
_REACH = 5.0


@dataclass(frozen=True)
class Covariate:
    """A measurement, a stage counted from I to IV, or an indicator of each level but the first."""

    name: str
    is_stage: bool
    levels: tuple[str, ...] | None
    # By term.
    centre: Floats
    spread: Floats

    @property
    def terms(self) -> list[str]:
        """The names of its columns."""
        return [self.name] if self.levels is None else [f"{self.name} {x}" for x in self.levels[1:]]

    def scores(self, column: pd.Series) -> Floats:
        """Return patients by standardised terms, with NaN where the value cannot be used."""
        return (_numbers(column, self.is_stage, self.levels) - self.centre) / self.spread


@dataclass(frozen=True)
class Design:
    """An intercept and some covariates. A missing value counts as the training mean."""

    covariates: tuple[Covariate, ...] = ()

    @property
    def names(self) -> list[str]:
        """The clinical columns that it reads."""
        return [each.name for each in self.covariates]

    def __call__(self, clinical: pd.DataFrame) -> Floats:
        blocks = [np.nan_to_num(each.scores(clinical[each.name])) for each in self.covariates]
        return np.hstack([np.ones((len(clinical), 1)), *blocks]).clip(-_REACH, _REACH)

    def remarks(self, clinical: pd.DataFrame) -> pd.Series:
        """Say for each patient which covariates were not used as they stand."""
        said = pd.Series("", clinical.index, dtype=object)
        for each in self.covariates:
            column = clinical[each.name]
            scores, absent = each.scores(column), column.isna().to_numpy()
            unknown = np.isnan(scores).any(axis=1) & ~absent
            said[absent] += f" {each.name} is missing, so the training average was used."
            said[unknown] += [
                f" {each.name} is {as_text(cell)!r}, which the model did not learn, so the "
                "training average was used."
                for cell in column[unknown]
            ]
            if each.levels is None:
                far = np.abs(scores[:, 0]) > _REACH
                said[far] += f" {each.name} is far outside its training range: check its unit."
        return said.str.strip()


def fit_design(clinical: pd.DataFrame) -> Design:
    """Fit to these patients. A column that does not vary among them is left out."""
    covariates = []
    for name, column in clinical.items():
        text = column.dropna().map(as_text).astype(object)
        is_stage = "stage" in key(name) and text.map(main_stage).notna().sum() > 0.9 * len(text)
        levels = None
        if not is_stage and not pd.api.types.is_numeric_dtype(column):
            sizes = without_unknowns(column).value_counts()
            levels = tuple(natural_order(sizes.index[sizes >= MIN_LEVEL]))
        values = pd.DataFrame(_numbers(column, is_stage, levels))
        if values.size and (values.std() > 0).all():
            moments = values.mean().to_numpy(), values.std().to_numpy()
            covariates.append(Covariate(name, bool(is_stage), levels, *moments))
    return Design(tuple(covariates))


def _is_missing(cell: str) -> bool:
    # Among words, these are answers.
    return is_unknown(cell) and cell not in ("-", "None", "none", "NK")


def without_unknowns(cells: pd.Series) -> pd.Series:
    """Return a column of categories as text, with NaN for words such as `unknown`."""
    text = cells.astype(object).map(as_text)
    return text.mask(text.map(_is_missing).astype(bool))


def _numbers(column: pd.Series, is_stage: bool, levels: tuple[str, ...] | None) -> Floats:
    """A new cohort may spell a level otherwise, or hold text among its numbers."""
    if levels is not None:
        place = {level.casefold(): number for number, level in enumerate(levels)}
        codes = column.map(lambda cell: place.get(as_text(cell).casefold(), -1)).to_numpy(int)
        indicators = np.vstack([np.eye(len(levels)), np.full(len(levels), np.nan)])
        return np.asarray(indicators[codes, 1:])
    if is_stage:
        column = column.map(main_stage).map(_STAGES)
    elif not pd.api.types.is_numeric_dtype(column):
        column = column.map(_number)
    return np.asarray(column.to_numpy(np.float64, na_value=np.nan)[:, None])


def _number(cell: object) -> float:
    text = as_text(cell)
    try:
        return float(to_numbers([text], "," if "," in text else ".")[0])
    except ValueError:
        return np.nan
