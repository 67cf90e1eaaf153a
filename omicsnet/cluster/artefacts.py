"""What else could have opened a gap between two groups: a batch, sex, depth, or one layer alone."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from omicsnet.cluster.gaps import MIN_GROUP, TELLS_APART, measure_valley
from omicsnet.cohort.data import Cohort, Layer
from omicsnet.prepare.components import principal_components
from omicsnet.prepare.sex import sex_of
from omicsnet.stats.arrays import Bools, Floats, distinct_rows
from omicsnet.stats.categories import stratified_folds
from omicsnet.stats.groups import group_moments
from omicsnet.wording import words

# A recorded variable explains a split that it reproduces with this balanced accuracy. That leaves
# room for errors in the records, and lies above what a subtype's leaning to a site or a sex gives.
_RECORD_EXPLAINS = 0.95
# The same for what is measured with noise, or judged by a pathologist.
_EXPLAINS = 0.85
# Unlike biology, depth and loading move nearly every feature the same way. The share of the
# features that differ in being detected at all is held to the remainder.
_NEARLY_ALL = 0.9
# The patients of each group on whom the layers are tried: enough to see a faint split.
_EACH = 150
# Layers that seldom have a flaw go first, and copy number before those that its dosage reaches.
_ORDER = {"cnv": 1, "mrna": 2, "protein": 2, "mutation": 3}
_BIOLOGICAL = re.compile(
    r"(.*_)?(histolog\w*|diagnosis|disease|subtype|pam50|tissue|organ|stage|grade|morphology"
    r"|(cancer|tumou?r|disease|cell|tissue)_(type|site|class)|primary_site)(_(type|group|class))?"
)
# TCGA's projects are diagnoses; anyone else's are studies.
_TCGA_PROJECT = re.compile(
    r"(TCGA-)?(ACC|BLCA|BRCA|CESC|CHOL|COAD|DLBC|ESCA|GBM|HNSC|KI(CH|RC|RP)|LAML|LGG|LIHC|LU(AD|SC)"
    r"|MESO|OV|PAAD|PCPG|PRAD|READ|SARC|SKCM|STAD|TGCT|THCA|THYM|UCEC|UCS|UVM)"
)
_HANDLING = re.compile(r"ffpe|frozen|fresh|paraffin|formalin", re.IGNORECASE)


@dataclass(frozen=True)
class Artefact:
    """A cause of a gap other than a subtype."""

    # `technical`, `sex`, `missing layers`, `signal`, `event`, `one layer` or `chance`.
    kind: str
    # The clinical column or the layer.
    source: str
    # To follow "because"; and a whole sentence.
    cause: str
    remedy: str


def one_layer(name: str) -> Artefact:
    """Blame a split on the only layer that shows it."""
    return Artefact(
        "one layer",
        name,
        f"only {words(name)} shows the split, as a batch in that assay would",
        f"Check that assay's batches; layers=[{name}] looks into it alone.",
    )


def biological_columns(cohort: Cohort) -> list[str]:
    """Return the clinical columns that describe the tumour, which alone can excuse a batch."""
    clinical, roles = cohort.clinical, cohort.roles
    named = [name for name in clinical if _BIOLOGICAL.fullmatch(name) and "date" not in name]
    values = {n: list(map(str, clinical[n].dropna().unique())) for n in (*roles.reference, *named)}
    return [
        name
        for name in values
        if name not in roles.technical
        and (name != "project" or all(map(_TCGA_PROJECT.fullmatch, values[name])))
        and not any(map(_HANDLING.search, values[name]))
    ]


def patient_variables(cohort: Cohort) -> Iterator[tuple[str, str, pd.Series]]:
    """Yield the name, the kind and the values of all that could shape every layer at once."""
    for name in cohort.roles.technical:
        yield name, "technical", cohort.clinical[name]
    if "sex" not in cohort.roles.technical and (sex := sex_of(cohort)) is not None:
        yield "sex", "sex", sex
    patterns = distinct_rows(cohort.presence.to_numpy())[1]
    yield "missing layers", "missing layers", pd.Series(patterns.astype(str), cohort.patients)


@dataclass(frozen=True, eq=False)
class Explanations:
    """Looks for other causes of a split. `second` is True for one group and False for the other."""

    cohort: Cohort
    # The principal component scores of each layer that holds more than noise.
    scores: Mapping[str, pd.DataFrame]
    # The features that each layer was embedded by.
    features: Mapping[str, Sequence[str]]

    def of(self, second: pd.Series) -> Artefact | None:
        for name, kind, values in self._variables:
            if _accuracy(values, second) >= _RECORD_EXPLAINS and not self._has_diagnosis(second):
                return self._of_patients(name, kind)
        return self.in_layers(second)

    def in_layers(self, second: pd.Series) -> Artefact | None:
        """A split stands where two layers show it, or the only one does, and one has no flaw."""
        second = second.sample(frac=1, random_state=0).groupby(second).head(_EACH)
        layers = {n: v for n, v in self.cohort.layers.items() if _has_both(second, v.patients)}
        showing = [name for name in layers if self._shows(name, second)]
        flaws: list[Artefact] = []
        for name in sorted(showing, key=lambda name: _ORDER.get(layers[name].kind, 0)):
            events = [layers[flaw.source] for flaw in flaws if flaw.kind == "event"]
            if any(_is_dosage(layers[name], event, second) for event in events):
                continue
            if (flaw := _flaw(layers[name], second)) is None:
                # Mutations are too sparse for their silence to mean anything.
                silent = [n for n, v in layers.items() if n != name and v.scale != "binary"]
                return one_layer(name) if len(showing) == 1 and silent else None
            flaws.append(flaw)
        return min(flaws, key=lambda flaw: flaw.kind == "event", default=None)

    @cached_property
    def _variables(self) -> list[tuple[str, str, pd.Series]]:
        found = patient_variables(self.cohort)
        return [(name, kind, in_order(values.dropna())) for name, kind, values in found]

    def _has_diagnosis(self, second: pd.Series) -> bool:
        columns = (self.cohort.clinical[name] for name in biological_columns(self.cohort))
        return any(_accuracy(values, second) >= _EXPLAINS for values in columns)

    def _shows(self, name: str, second: pd.Series) -> bool:
        """A faint split may lie below the components that stand above noise."""
        if name in self.scores:
            rows = np.sort(self.scores[name].index.get_indexer(second.index))
            scores = self.scores[name].iloc[rows[rows >= 0]]
            groups = second[scores.index]
            if measure_valley(scores.to_numpy(), groups.to_numpy()).accuracy >= TELLS_APART:
                return True
        values = self.cohort.layers[name].analysed
        groups = _among(second, values.index)
        rows = values.index.get_indexer(groups.index)
        columns = values.columns.get_indexer(self.features[name])
        cells = values.to_numpy()[np.ix_(rows, columns)].astype(np.float64)
        by_chance = np.sqrt((1 / groups.value_counts()).sum()) / 4
        return _ridge_accuracy(cells, groups.to_numpy()) >= min(TELLS_APART, 0.5 + 3 * by_chance)

    def _of_patients(self, name: str, kind: str) -> Artefact:
        if kind == "missing layers":
            cause = "they follow who was measured on which layers"
            return Artefact(kind, name, cause, "Use the layers that all have, with layers=[...].")
        add = "" if name in self.cohort.clinical else f"add a clinical column {name} and "
        remedy = f"To see what lies beyond it, {add}set prepare.remove=[{name}]."
        if not add and (values := self.cohort.clinical[name]).nunique() > values.count() / 2:
            remedy = (
                "Group its values into batches in a new column, and give that to prepare.remove."
            )
        return Artefact(kind, name, f"they follow {name}", remedy)


def _ridge_accuracy(cells: Floats, group: Bools) -> float:
    """Return the cross-validated balanced accuracy of a ridge classifier on standard scores."""
    frame = pd.DataFrame(cells)
    scores = ((frame - frame.mean()) / frame.std().clip(lower=1e-9)).fillna(0).to_numpy()
    gram, called = scores @ scores.T, np.empty(len(group), bool)
    folds = stratified_folds(group.astype(int), 5, seed=0)
    for held in (folds == fold for fold in np.unique(folds)):
        known = gram[np.ix_(~held, ~held)]
        # A penalty as large as the data is gentle enough to discount gradients, and no more.
        ridged = known + (known.diagonal().mean() + 1e-9) * np.eye(len(known))
        target = group[~held] - group[~held].mean()
        weights = np.linalg.solve(ridged, target)
        placed = gram[np.ix_(held, ~held)] @ weights
        called[held] = placed > np.quantile(placed, 1 - group[held].mean())
    return float(called[group].mean() + (~called[~group]).mean()) / 2


def _among(second: pd.Series, patients: pd.Index) -> pd.Series:
    # Unlike `isin`, this hashes the many patients once and for all.
    return second[patients.get_indexer(second.index) >= 0]


def _has_both(second: pd.Series, patients: pd.Index) -> bool:
    measured = _among(second, patients).to_numpy()
    return bool(min(measured.sum(), (~measured).sum()) >= MIN_GROUP)


def _flaw(layer: Layer, second: pd.Series) -> Artefact | None:
    """Return what, within one layer, would split the patients so without any subtype."""
    name = layer.name
    second = _among(second, layer.patients)
    step = max(1, layer.values.shape[1] // 2000)
    cells = layer.values.to_numpy()[layer.patients.get_indexer(second.index), ::step]
    group = second.to_numpy()
    if layer.has_events:
        if not _is_one_event(np.nan_to_num(cells), group):
            return None
        cause = f"they differ by a single event in {words(name)}, and any common event leaves a gap"
        return Artefact(
            "event", name, cause, "Add a layer that can show whether more sets them apart."
        )
    undetected = (np.isnan(cells) | (cells == 0)).mean(axis=1)
    lost = abs(undetected[group].mean() - undetected[~group].mean()) > 1 - _NEARLY_ALL
    if layer.scale in ("counts", "linear"):
        cells = np.log2(cells.clip(min=0) + 1)
    moments = group_moments(cells, group.astype(int), groups=2)
    shift = np.diff(moments.means, axis=0)[0, moments.counts.all(axis=0)]
    # Tumours do gain or lose methylation all over the genome.
    one_way = max((shift > 0).sum(), (shift < 0).sum()) / max(len(shift), 1)
    level = layer.kind != "methylation" and one_way >= _NEARLY_ALL
    signs = [undetected] * bool(lost) + [np.nan_to_num(cells).mean(axis=1)] * bool(level)
    if not signs or _best_cut(np.column_stack(signs), group).max() < _EXPLAINS:
        return None
    if layer.scale == "counts":
        remedy = "Thin the deeper libraries, or keep only well-expressed genes with features=FILE."
        return Artefact("signal", name, f"they follow sequencing depth in {words(name)}", remedy)
    what = "the overall signal" if level else "the number of features detected"
    remedy = (
        "Normalise the samples, and keep only features that both groups have with features=FILE."
    )
    return Artefact(
        "signal", name, f"they follow {what} in {words(name)}, as depth or loading would", remedy
    )


def _is_one_event(cells: Floats, group: Bools) -> bool:
    """Features that each make the split are one event, unless they also vary apart in blocks."""
    telling = cells[:, _best_cut(cells, group) >= _EXPLAINS]
    if not telling.size:
        return False
    within = telling - np.where(group[:, None], *(telling[g].mean(axis=0) for g in (group, ~group)))
    # Two events can make one split, as where a gain and a loss are opposed.
    return not within.any() or principal_components(within, 3).signal < 3


def _is_dosage(layer: Layer, copies: Layer, second: pd.Series) -> bool:
    """Say whether a layer differs only in the genes that were gained or lost."""
    if layer.kind not in ("mrna", "protein"):
        return False
    own, altered = (_differing(each, second) for each in (layer, copies))
    return len(own) > 0 and own.isin(altered).mean() >= _NEARLY_ALL


def _differing(layer: Layer, second: pd.Series) -> pd.Index:
    values, groups = layer.analysed.align(second, join="inner", axis=0)
    moments = group_moments(values.to_numpy(), groups.to_numpy(int), groups=2)
    error = np.sqrt(moments.variance * (1 / np.maximum(moments.counts, 1)).sum(axis=0))
    limit = ndtri(1 - 0.025 / values.shape[1])  # Bonferroni's, at 5%
    return values.columns[np.abs(moments.means[0] - moments.means[1]) > limit * error]


def _accuracy(values: pd.Series, second: pd.Series) -> float:
    """Return the balanced accuracy with which a variable tells the two groups apart."""
    known = values.reindex(second.index)
    known, group = known.dropna(), second.to_numpy()[known.notna()]
    if len(known) < len(second) / 2 or min(group.sum(), (~group).sum()) < MIN_GROUP:
        return 0.5
    # Each patient is called by the others of their level, so that many small levels prove nothing.
    levels = pd.factorize(known)[0]
    votes = np.where(group, 1 / group.sum(), -1 / (~group).sum())
    right = (np.sign((np.bincount(levels, votes)[levels] - votes).round(12) * votes) + 1) / 2
    by_level = (right[group].mean() + right[~group].mean()) / 2
    # Numbers, dates and serial numbers also have an order.
    return float(max(by_level, _best_cut(in_order(known).to_numpy()[:, None], group)[0]))


def in_order(values: pd.Series) -> pd.Series:
    """Return the ranks of the values: as numbers if all are, and else as text."""
    numbers = pd.to_numeric(values, errors="coerce")
    return (numbers if numbers.notna().all() else values.astype(str)).rank()


def _best_cut(columns: Floats, group: Bools) -> Floats:
    """Return the best balanced accuracy of any threshold on each column."""
    order = np.argsort(columns, axis=0, kind="stable")
    votes = np.where(group, 1 / group.sum(), -1 / (~group).sum())
    between_values = np.diff(np.take_along_axis(columns, order, axis=0), axis=0) > 0
    gains = np.abs(votes[order].cumsum(axis=0)[:-1]) * between_values
    return np.asarray((1 + gains.max(axis=0)) / 2)
