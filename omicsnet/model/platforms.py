"""Placing patients from another platform by a model's summaries, with no retraining."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from omicsnet.cohort.cells import examples
from omicsnet.cohort.data import Cohort
from omicsnet.model.embedder import LayerValues
from omicsnet.model.offsets import CohortLayer, Evidence, LayerCalibration, from_ranks, has_levels
from omicsnet.model.summaries import LayerSummary
from omicsnet.stats.arrays import Floats

# Fewer patients give no usable mean and spread, and are read one by one.
MIN_PATIENTS = 10
MIN_FEATURES = 10
# A patient who lacks up to this share of a calibration's features is given their means.
_FEW_ABSENT = 0.05
# A case mix is refuted where others have a log likelihood this much higher, and put this share of
# the patients elsewhere, beyond sampling error.
_REFUTED, _OTHER_MIX = 5, 0.15
# What the training mix counts for, in patients per class: any mix of subtypes is plausible.
_PRIOR_PATIENTS = {False: 0.5, True: 10}
# A calibration does not serve a patient who departs from it by this many times its variances.
_MISFIT = 4
_DRAWS, _MIXES = 2000, 50


@dataclass(frozen=True)
class Calibration:
    """One laboratory's offsets and case mix, as estimated from a cohort."""

    layers: dict[str, LayerCalibration]
    # Rows of the case mixes that are plausible. The layers are calibrated to their mean.
    mixes: Floats
    # `assumed` is the training mix, where values that were centred could not show their own.
    mix_from: Literal["estimated", "stated", "assumed"]
    patients: int
    # Whether the cohort is at odds with a mix that was stated or assumed.
    refuted: bool
    # The model that it belongs to.
    model: str = ""


@dataclass(frozen=True)
class Placed:
    """What the summaries make of some patients. Every table has a row for each of them."""

    # By class; NaN where no layer could be read.
    probabilities: pd.DataFrame
    # The balanced accuracy to expect from each patient's features.
    accuracy: pd.Series
    # The same for a risk or numbers, as a correlation, by the best layer.
    correlation: pd.Series
    # By layer: the number of features read, and why a layer was not.
    features: pd.DataFrame
    faults: pd.DataFrame
    # By layer: the patients who have the same features, and their evidence.
    evidence: dict[str, list[tuple[pd.Index, Evidence]]]


@dataclass(frozen=True)
class Platform:
    """A model's summaries, with a laboratory's calibration or else reading by rank."""

    summaries: dict[str, LayerSummary]
    calibration: Calibration | None = None
    # By layer: why the cohort could not calibrate it.
    faults: dict[str, str] = field(default_factory=dict)

    @classmethod
    def saved(
        cls, summaries: Mapping[str, LayerSummary], cohort: Cohort, calibration: Calibration
    ) -> Self:
        """Use an earlier cohort's calibration, but still look for wrong names in this one."""
        return cls(dict(summaries), calibration, _cohort_layers(summaries, cohort)[1])

    @classmethod
    def estimate(
        cls,
        summaries: Mapping[str, LayerSummary],
        cohort: Cohort,
        mix: Floats | None = None,
        *,
        slices: bool = False,
    ) -> Self:
        """Calibrate each layer that enough patients have. `mix` states the case mix.

        Where the classes are only `slices` of a score, a cohort's shape says little of their mix.
        """
        layers, faults = _cohort_layers(summaries, cohort)
        if not layers:
            return cls(dict(summaries), None, faults)
        best = max(layers.values(), key=_says_of_mix)
        shares, estimated = best.summary.shares, mix is None and best.levels is not None
        likelihood, prior = best.mix_likelihood(shares), _PRIOR_PATIENTS[slices] * len(shares)
        mixes, refuted = likelihood.draws(shares, prior), False
        if estimated:
            mixes = best.mix_likelihood(mixes.mean(axis=0)).draws(shares, prior)
        else:
            # A cohort is a sample, so its own mix is only near that of its population.
            stated, free = shares if mix is None else mix, mixes
            mixes = likelihood.draws(stated, len(best.standard))
            apart = np.abs(free - stated).sum(axis=1).mean() / 2
            excess = likelihood(free).mean() - likelihood(0.97 * stated[None] + 0.03 * shares)[0]
            refuted = bool(excess > _REFUTED and apart > _OTHER_MIX + len(best.standard) ** -0.5)
        calibration = Calibration(
            {name: layer.calibration(mixes.mean(axis=0)) for name, layer in layers.items()},
            mixes,
            "estimated" if estimated else "assumed" if mix is None else "stated",
            len(best.standard),
            refuted,
        )
        return cls(dict(summaries), calibration, faults)

    @property
    def mixes(self) -> Floats:
        """Rows of the classes' shares that are expected before a patient's values are seen."""
        shares = next(iter(self.summaries.values())).shares
        return shares[None] if self.calibration is None else self.calibration.mixes

    def place(self, cohort: Cohort) -> Placed:
        """Read each patient alone."""
        evidence, faults = {}, pd.DataFrame("", cohort.patients, list(self.summaries))
        for name, summary in self.summaries.items():
            if name not in cohort.layers:
                continue
            values = cohort.layers[name].analysed
            evidence[name] = [] if name in self.faults else list(self._read(name, values))
            calibrated = self.calibration is not None and name in self.calibration.layers
            for patient in values.index.difference([p for some, _ in evidence[name] for p in some]):
                fault = self.faults.get(name) or _unread(
                    summary, values.loc[patient].dropna().index, calibrated
                )
                faults.loc[patient, name] = fault
        return replace(self._combined(evidence, cohort.patients), faults=faults)

    def values(self, placed: Placed) -> dict[str, pd.DataFrame]:
        """Return the features that were read, on the training scale."""
        return {
            name: pd.concat(
                pd.DataFrame(own.scores * s.spread + s.mean, patients, list(s.features))
                for patients, own in groups
                for s in [own.summary]
            )
            for name, groups in placed.evidence.items()
            if groups
        }

    def expected_values(self, placed: Placed) -> dict[str, pd.DataFrame]:
        """Return every feature as it would most likely have been on the training platform."""
        found = {}
        for name, groups in placed.evidence.items():
            summary, blocks = self.summaries[name], []
            for patients, own in groups:
                factors = own.factors(placed.probabilities.loc[patients].to_numpy())
                scores = factors @ summary.loadings.T
                read = pd.Index(summary.features).get_indexer(own.summary.features)
                scores[:, read] += own.left(factors) * own.summary.noise / own.variances
                cells = scores * summary.spread + summary.mean
                blocks.append(pd.DataFrame(cells, patients, list(summary.features)))
            if blocks:
                found[name] = pd.concat(blocks)
        return found

    def probabilities(self, values: LayerValues, like: Placed) -> pd.DataFrame:
        """Place other values on the training scale, such as scrambled ones, with the same noise."""
        evidence: dict[str, list[tuple[pd.Index, Evidence]]] = {n: [] for n in values}
        for name, frame in values.items():
            for patients, own in like.evidence.get(name, ()):
                some = frame.loc[frame.index.intersection(patients), list(own.summary.features)]
                scores = np.nan_to_num((some.to_numpy() - own.summary.mean) / own.summary.spread)
                evidence[name].append((some.index, replace(own, scores=scores)))
        return self._combined(evidence, like.probabilities.index, expect=False).probabilities

    def _read(self, name: str, values: pd.DataFrame) -> Iterator[tuple[pd.Index, Evidence]]:
        summary, own = self.summaries[name], self.calibration and self.calibration.layers.get(name)
        if own:
            summary = summary.keeping(pd.Index(summary.features).get_indexer(own.features))
        cells = values.reindex(columns=list(summary.features)).to_numpy(float)
        cells = own.scores(cells).clip(-10, 10) if own else cells
        together = (np.isnan(cells).mean(axis=1) <= _FEW_ABSENT) & bool(own)
        if own and together.any():
            scores = np.nan_to_num(cells[together])
            evidence = Evidence(summary, scores, own.variances, own.lost)
            if (fits := evidence.misfit() < _MISFIT).any():
                yield values.index[together][fits], replace(evidence, scores=scores[fits])
        for row in np.flatnonzero(~together):
            if len(kept := np.flatnonzero(np.isfinite(cells[row]))) < MIN_FEATURES:
                continue
            part, scores = summary.keeping(kept), cells[row, kept]
            if own:
                evidence = Evidence(part, scores[None], own.variances[kept], own.lost[kept])
                if evidence.misfit()[0] < _MISFIT:
                    yield values.index[[row]], evidence
            elif ranked := from_ranks(part, scores):
                yield values.index[[row]], ranked

    def _combined(
        self,
        evidence: dict[str, list[tuple[pd.Index, Evidence]]],
        patients: pd.Index,
        *,
        expect: bool = True,
    ) -> Placed:
        """Layers repeat each other, so they are averaged, each by how much it says."""
        size, counts = self.mixes.shape[1], pd.DataFrame(0, patients, list(self.summaries))
        products, grams = np.zeros((len(patients), size)), np.zeros((len(patients), size, size))
        weights, correlation = np.zeros(len(patients)), pd.Series(np.nan, patients)
        for name, groups in evidence.items():
            for some, own in groups:
                rows, (along, gram) = patients.get_indexer(some), own.discriminants()
                weight = own.summary.shares @ gram.diagonal() + 1e-9
                products[rows] += weight * along
                grams[rows] += weight * gram
                weights[rows] += weight
                counts.loc[some, name] = len(own.summary.features)
                correlation[some] = np.fmax(correlation[some], own.correlation())
        weights[weights == 0] = np.nan
        products, grams = products / weights[:, None], grams / weights[:, None, None]
        logits = products - grams.diagonal(axis1=1, axis2=2) / 2
        # Under another mix, the offsets would have put every patient elsewhere.
        mixes, total = self.mixes[:: -(-len(self.mixes) // _MIXES)], np.zeros_like(logits)
        for mix in mixes:
            total += softmax(
                logits + grams @ (mix - self.mixes.mean(axis=0)) + np.log(mix + 1e-3), 1
            )
        accuracy, known = np.full(len(patients), np.nan), np.isfinite(weights) & expect
        distinct, which = np.unique(grams[known], axis=0, return_inverse=True)
        accuracy[known] = np.array([_expected_accuracy(gram) for gram in distinct])[which]
        probabilities = pd.DataFrame(total / len(mixes), patients)
        return Placed(
            probabilities,
            pd.Series(accuracy, patients),
            correlation,
            counts,
            pd.DataFrame(),
            evidence,
        )


def _cohort_layers(
    summaries: Mapping[str, LayerSummary], cohort: Cohort
) -> tuple[dict[str, CohortLayer], dict[str, str]]:
    """Return the layers that enough patients have, and why any of them cannot be read."""
    layers, faults = {}, {}
    for name, summary in summaries.items():
        if name not in cohort.layers or len(cohort.layers[name].patients) < MIN_PATIENTS:
            continue
        values = cohort.layers[name].analysed.reindex(columns=list(summary.features))
        kept = np.flatnonzero((values.notna().mean() > 0.5) & (values.std() > 0))
        if len(kept) >= MIN_FEATURES:
            layer = CohortLayer(summary.keeping(kept), values.to_numpy(float)[:, kept])
            if layer.has_patterns():
                layers[name] = layer
            else:
                faults[name] = "lacks the training patterns, as with noise or the wrong names"
    return layers, faults


def _says_of_mix(layer: CohortLayer) -> tuple[bool, float]:
    shares = layer.summary.shares
    gram = layer.centred(shares).discriminants()[1]
    return layer.levels is not None, float(shares @ gram.diagonal())


def _expected_accuracy(gram: Floats) -> float:
    """A patient's products are normal about their class's row of `gram`, with it as covariance."""
    size, generator = len(gram), np.random.default_rng(0)
    classes = np.arange(_DRAWS) % size
    noise = generator.multivariate_normal(np.zeros(size), gram, _DRAWS, check_valid="ignore")
    return float(np.mean((gram[classes] + noise - gram.diagonal() / 2).argmax(axis=1) == classes))


def _unread(summary: LayerSummary, features: pd.Index, calibrated: bool) -> str:
    """Say why a patient's layer could not be read."""
    if len(summary.features) < MIN_FEATURES:
        return f"has too few features in the model: another platform needs {MIN_FEATURES}"
    if (count := features.isin(summary.features).sum()) < MIN_FEATURES:
        return (
            f"has {count} of the model's features, and {MIN_FEATURES} are needed: the file has "
            f"{examples(features, 3) or 'none'}, and the model {examples(summary.features, 3)} "
            "(for probes, put the platform's GPL table beside the data, or give a feature_map)"
        )
    if calibrated:
        return (
            "is unlike the other patients of this platform (those of this file, or of a saved "
            "calibration), as in an outlier or with other names or preprocessing"
        )
    remedy = f"call {MIN_PATIENTS} or more patients together, or give a saved calibration="
    if not has_levels(summary.mean, summary.spread):
        return f"cannot be read by rank, as the training values were centred by feature ({remedy})"
    return (
        "does not rank the features as the training data do: the values may be centred by "
        f"feature, wrongly named or noise (if centred, {remedy})"
    )


def stacked(parts: Sequence[Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Put the tables of one name below each other."""
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: pd.concat(part[name] for part in parts if name in part) for name in names}
