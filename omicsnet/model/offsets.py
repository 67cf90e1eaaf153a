"""Reading one layer through another platform's unknown offsets: by rank, or as a cohort.

Arrays are patients by the features of a summary, with NaN where a value is absent.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from omicsnet.model.mix import MixLikelihood
from omicsnet.model.summaries import LayerSummary
from omicsnet.stats.arrays import Floats

# Values have absolute levels where the features' means spread by this share of a feature's SD,
_LEVELS = 0.6
# and those levels are of use where they correlate this well with the training ones.
_ALIKE = 0.3
# A cohort's classes lie off their training centres by this share of the variance within a class.
_DRIFT = 0.1
# The training noise counts as that of this many patients, beside the cohort's own.
_NOISE_PATIENTS = 20
_SHUFFLES, _SAMPLE = 20, 200


@dataclass(frozen=True)
class Evidence:
    """Some patients' standard scores, none of them absent, and what they say of the factors."""

    summary: LayerSummary
    scores: Floats
    # The variance of each score about what the factors give.
    variances: Floats
    # Columns of patterns that ranking has taken out, and which therefore say nothing.
    lost: Floats

    @cached_property
    def _likelihood(self) -> tuple[Floats, Floats]:
        """Return s and P of the factors' log likelihood, s'f - f'Pf / 2."""
        unit = 1 / np.sqrt(self.variances, dtype=float)[:, None]
        loadings, basis = self.summary.loadings * unit, np.linalg.qr(self.lost * unit)[0]
        loadings -= basis @ (basis.T @ loadings)
        return self.scores @ (loadings * unit), loadings.T @ loadings

    def _of_centres(self, within: float) -> tuple[Floats, Floats]:
        """Return the same for the centre of the patient's class."""
        sums, precision = self._likelihood
        blur = np.linalg.inv(np.eye(len(precision)) + within * precision @ self.summary.within)
        return sums @ blur.T, blur @ precision

    def discriminants(self, within: float = 1) -> tuple[Floats, Floats]:
        """Return the products of patients with the classes' centres, and those of the centres."""
        (sums, precision), centres = self._of_centres(within), self.summary.centres
        return sums @ centres.T, centres @ precision @ centres.T

    def factors(self, probabilities: Floats) -> Floats:
        """Return each patient's expected factors."""
        (sums, precision), centres = self._of_centres(1), probabilities @ self.summary.centres
        return np.asarray(centres + (sums - centres @ precision) @ self.summary.within)

    def correlation(self) -> float:
        """Return the correlation to expect between the targets and their predictions."""
        precision, readout = self._likelihood[1], self.summary.readout
        unknown = np.linalg.solve(np.eye(len(precision)) + precision, readout)
        return float(np.sqrt((readout * (readout - unknown)).sum(axis=0).clip(min=0)).mean())

    def left(self, factors: Floats) -> Floats:
        """Return what these factors leave of the scores."""
        left, basis = self.scores - factors @ self.summary.loadings.T, np.linalg.qr(self.lost)[0]
        return np.asarray(left - left @ basis @ basis.T)

    def misfit(self) -> Floats:
        """Return each patient's mean square beyond the factors, over what is expected."""
        sums, precision = self._likelihood
        factors = np.linalg.solve(np.eye(len(precision)) + precision, sums.T).T
        return np.asarray((np.square(self.left(factors)) / self.variances).mean(axis=1))

    def noise(self) -> Floats:
        """Estimate the variance of each score from what the factors leave."""
        sums, precision = self._likelihood
        covariance = np.linalg.inv(np.eye(len(precision)) + precision)
        used = (np.trace(covariance @ precision) + self.lost.shape[1]) / len(self.lost)
        return np.asarray(np.square(self.left(sums @ covariance)).mean(axis=0) / max(1 - used, 0.1))


def by_rank(values: Floats, profile: Floats) -> Floats:
    """Give each row the values of `profile`, in the row's own order. Absent cells stay absent."""
    ranks = pd.DataFrame(values).rank(axis=1).to_numpy()
    shares = (ranks - 0.5) / np.isfinite(values).sum(axis=1, keepdims=True).clip(min=1)
    return np.asarray(np.interp(shares, np.arange(0.5, len(profile)) / len(profile), profile))


def has_levels(mean: Floats, spread: Floats) -> bool:
    """Whether features differ in level, as they do until each is centred."""
    return bool(np.std(mean) > _LEVELS * np.median(spread))


def from_ranks(summary: LayerSummary, row: Floats, patients: int = 1) -> Evidence | None:
    """Read one patient, or the mean of some. None where the ranks do not follow training's.

    The offsets are taken to be independent between features, and as large as the factors leave.
    """
    ranked, mean = by_rank(row[None], summary.profile()), summary.mean.astype(float)
    if not has_levels(mean, summary.spread) or np.ptp(ranked) == 0:
        return None
    if np.corrcoef(ranked, mean)[0, 1] < max(_ALIKE, 3 / np.sqrt(len(mean))):
        return None
    # Offsets widen the values, so the ranks have shrunk all that they say.
    slope, level = np.polyfit(mean, ranked[0], 1)
    scores = ((ranked - level) / slope - mean) / summary.spread
    noise, unit = summary.noise / patients, 1 / np.square(summary.spread, dtype=float)
    offsets, lost = np.mean(np.square(scores) / unit), _level_and_scale(mean, 1 / summary.spread)
    for _ in range(3):
        seen = Evidence(summary, scores, noise + offsets * unit, lost).noise()
        offsets = max(np.mean((seen - noise) / unit), 0.01 * offsets)
    return Evidence(summary, scores, noise + offsets * unit, lost)


def _level_and_scale(mean: Floats, slope: Floats) -> Floats:
    """What a sample's overall level and scale would add to its standard scores."""
    return np.column_stack([slope, slope * mean])


@dataclass(frozen=True)
class LayerCalibration:
    """What carries one laboratory's values onto the training scale. It holds no patient's row."""

    features: tuple[str, ...]
    # Each sample is first given these values by rank. Values that were centred have none.
    profile: Floats | None
    # A standard score is then `value * slope + offset`; the rest is as in `Evidence`.
    slope: Floats
    offset: Floats
    variances: Floats
    lost: Floats

    def scores(self, values: Floats) -> Floats:
        """Return standard scores on the training scale."""
        if self.profile is not None:
            values = by_rank(values, self.profile)
        return np.asarray(values * self.slope + self.offset)


class CohortLayer:
    """One layer of a cohort, from which its case mix is estimated and a calibration made."""

    def __init__(self, summary: LayerSummary, values: Floats) -> None:
        self.summary, self.profile, self.levels = summary, None, None
        filled = np.where(np.isnan(values), np.nanmean(values, axis=0), values)
        profile = np.sort(filled, axis=1).mean(axis=0)
        ranked = by_rank(values, profile)
        if has_levels(np.nanmean(ranked, axis=0), np.nanstd(ranked, axis=0)):
            values, self.profile = ranked, profile
            self.levels = from_ranks(summary, np.nanmean(values, axis=0), len(values))
        self.mean = np.nanmean(values, axis=0)
        self.spread = np.maximum(np.nanstd(values, axis=0), 1e-6)
        self.standard = np.nan_to_num((values - self.mean) / self.spread).clip(-5, 5)

    def calibration(self, mix: Floats) -> LayerCalibration:
        """Give each feature the mean and spread of training patients of this case mix."""
        (mean, spread), centred = self.summary.moments(mix), self.centred(mix)
        slope = spread / self.spread
        offset, features = mean - self.mean * slope, self.summary.features
        return LayerCalibration(
            features, self.profile, slope, offset, centred.variances, centred.lost
        )

    def centred(self, mix: Floats) -> Evidence:
        """Return the patients about their own mean, with the spread of this case mix."""
        summary, count, spread = self.summary, len(self.standard), self.summary.moments(mix)[1]
        lost = _level_and_scale(self.mean, spread / self.spread)[
            :, : 2 * (self.profile is not None)
        ]
        seen = Evidence(summary, self.standard * spread, summary.noise, lost).noise()
        noise = (count * seen + _NOISE_PATIENTS * summary.noise) / (count + _NOISE_PATIENTS)
        return Evidence(summary, self.standard * spread, np.maximum(noise, summary.noise), lost)

    def has_patterns(self) -> bool:
        """Whether the features vary together as in training, more than under shuffled names."""
        if self.levels is not None:
            return True
        generator, standard = np.random.default_rng(0), self.standard[:_SAMPLE]
        loadings = [self.summary.loadings]
        loadings += [generator.permutation(loadings[0]) for _ in range(_SHUFFLES)]
        seen, *by_chance = (np.square(standard @ each).sum() for each in loadings)
        return bool(seen > np.mean(by_chance) + 3 * np.std(by_chance))

    def mix_likelihood(self, scaled_as: Floats) -> MixLikelihood:
        """The features' scales depend a little on the mix too, and are those of `scaled_as`."""
        products, gram = self.centred(scaled_as).discriminants()
        some = products[:: -(-len(products) // _SAMPLE)]
        some = some - some.mean(axis=0)
        if self.levels is None:
            return MixLikelihood(some, gram, 0 * some[:1], 0 * gram)
        return MixLikelihood(some, gram, *self.levels.discriminants(_DRIFT + 1 / len(products)))
