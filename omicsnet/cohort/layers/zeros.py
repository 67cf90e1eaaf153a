"""What a 0 means: not measured, not sequenced, or sequenced and unaltered."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import examples
from omicsnet.cohort.data import Kind
from omicsnet.cohort.formats import cbioportal
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.identifiers import Origins, sample_keys
from omicsnet.cohort.inputs import Inputs
from omicsnet.cohort.layers.features import plain_names
from omicsnet.cohort.layers.scale_inference import are_small_counts, some_features
from omicsnet.cohort.sex_genes import names_sex_feature
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables import read_names
from omicsnet.errors import InputError
from omicsnet.stats.arrays import Bools, Floats
from omicsnet.wording import counted

# Intensities' base-2 logarithms lie between these. Scores and percentages do not.
_LOGGED = (10, 50)
# Fewer features or patients than these share their zeros for reasons of biology, or by chance.
_BLOCK_FEATURES = 10
_BLOCK_PATIENTS = 5
_BY_CHANCE = 1e-4


def blank_false_zeros(values: pd.DataFrame, kind: Kind, notes: list[str]) -> pd.DataFrame:
    """Make such zeros missing. `values` has its features in rows."""
    if kind in ("mutation", "cnv") or not (zero := values.to_numpy() == 0).any():
        return values
    if not ((sample := some_features(values))[~np.isnan(sample)] % 1 != 0).any() and (
        np.nanmax(np.abs(sample), initial=0) <= 2
    ):
        return values  # Calls, not amounts.
    if _are_intensities(sample, kind):
        notes.append(
            f"Read 0 as a code for a missing value in {counted(int(zero.sum()), 'cell')}: among "
            "intensities, it means that nothing was quantified."
        )
        return values.mask(zero)
    if (absent := zero.all(axis=0)).any() and len(values) >= _BLOCK_FEATURES and not absent.all():
        notes.append(
            f"Patients left out for having only zeros: {examples(values.columns[absent])} "
            f"({absent.sum()} in all)."
        )
        values, zero = values.loc[:, ~absent], zero[:, ~absent]
    if kind == "generic" or (merged := _blocks(zero)) is None:
        return values
    # Women do lack Y.
    rows = np.flatnonzero(merged.any(axis=1))
    merged[
        [row for row in rows if names_sex_feature(plain_names([values.index[row]], kind)[0][0])]
    ] = False
    features, patients = values.index[merged.any(axis=1)], values.columns[merged.any(axis=0)]
    if len(features) < _BLOCK_FEATURES:
        return values
    notes.append(
        f"Read 0 as a code for a missing value in a block of {len(features):,} features "
        f"({examples(features, 3)}) and {len(patients):,} patients ({examples(patients, 3)}): "
        "merging tables leaves such a block."
    )
    return values.mask(merged)


def _are_intensities(cells: Floats, kind: Kind) -> bool:
    positive = cells[cells > 0]
    if (cells < 0).any() or not positive.size or are_small_counts(positive):
        return False
    if kind == "generic":
        logs = np.log2(positive) if positive.max() > _LOGGED[1] else positive
        return bool(np.median(logs) > _LOGGED[0] and np.quantile(logs, 0.01) > _LOGGED[0] / 2)
    return kind == "protein"


def _blocks(zero: Bools) -> Bools | None:
    """Mark the zeros of patients who all lack the same features, which the others have."""
    counts, patients = zero.sum(axis=1), zero.shape[1]
    rows = np.flatnonzero((counts >= _BLOCK_PATIENTS) & (counts <= patients - _BLOCK_PATIENTS))
    left, found = zero[rows], None
    shared = pd.Series(map(bytes, np.packbits(left, axis=1)), dtype=object).value_counts()
    groups = [
        (np.unpackbits(np.frombuffer(pattern, np.uint8), count=patients).astype(bool), count)
        for pattern, count in shared[shared >= _BLOCK_FEATURES].items()
    ]
    for group, features in sorted(groups, key=lambda item: item[0].sum()):
        inside, outside = left[:, group].mean(axis=1), left[:, ~group].mean(axis=1)
        # Shallow sequencing leaves more features that most of a group lacks than that all do.
        if ((inside >= 0.5) & (inside < 1) & (outside == 0)).sum() < features:
            block = np.flatnonzero((inside == 1) & (outside ** group.sum() < _BY_CHANCE))
            found = np.zeros_like(zero) if found is None else found
            found[np.ix_(rows[block], group)] = True
            left[np.ix_(block, group)] = False
    return found


def settle_zeros(
    matrix: Matrix, kind: Kind, spec: LayerSpec, inputs: Inputs, origins: Origins
) -> Matrix:
    """Leave 0 where a gene was sequenced and found unaltered, and NaN where it was not."""
    for setting, kinds in (("sequenced", ("mutation",)), ("panels", ("mutation", "cnv"))):
        if getattr(spec, setting) and kind not in kinds:
            raise InputError(
                f"`{setting}:` in cohort.yaml is for {' or '.join(kinds)} layers, and "
                f"{matrix.source} is {kind}. Remove it, or state the layer's `kind:`."
            )
    if kind == "mutation" and _marks_only_hits(matrix.values):
        notes = (*matrix.notes, "The table has no 0, so a gene without a value is not mutated.")
        matrix = replace(matrix, values=matrix.values.fillna(0), notes=notes)
    if spec.sequenced:
        matrix = _add_sequenced(matrix, inputs.path(spec.sequenced), origins)
    if matrix.values.columns.empty:
        remedy = ", or list the sequenced samples with `sequenced:`" if kind == "mutation" else ""
        raise InputError(f"{matrix.source} has no complete row of data. Export it again{remedy}.")
    return _apply_panels(matrix, inputs.path(spec.panels), kind, origins) if spec.panels else matrix


def _marks_only_hits(values: pd.DataFrame) -> bool:
    hits = int((values > 0).to_numpy().sum())
    return 0 < hits == values.count().sum() < values.size


def _add_sequenced(matrix: Matrix, path: Path, origins: Origins) -> Matrix:
    """Give zeros to the samples that `path` lists and that have no mutation."""
    listed = cbioportal.read_fields(path).get("case_list_ids", "").split() or read_names(path)
    # The list may name a sample less fully than the calls do, or by its patient.
    present = {name for sample in matrix.values for name in sample_keys(sample, origins)}
    clean = [name for name in dict.fromkeys(listed) if sample_keys(name)[0] not in present]
    values = matrix.values.reindex(columns=[*matrix.values, *clean], fill_value=0)
    note = f"Sequenced samples without a mutation: {len(clean)}."
    return replace(matrix, values=values.astype("float32"), notes=(*matrix.notes, note))


def _apply_panels(matrix: Matrix, path: Path, kind: Kind, origins: Origins) -> Matrix:
    """Make a 0 missing where the gene is outside the sample's panel. Anything found is kept."""
    assigned = cbioportal.read_panel_matrix(path, kind)
    if assigned is None:
        raise InputError(
            f"{path} does not give the panels of {matrix.source}. It needs the columns `sample` "
            "and `panel`. Add them, or remove `panels:` from cohort.yaml."
        )
    by_key = {sample_keys(sample)[0]: panel for sample, panel in assigned.items()}
    panels = pd.Series(
        [next(filter(None, map(by_key.get, sample_keys(s, origins))), None) for s in matrix.values],
        dtype=object,
    )
    defined, used = cbioportal.read_panels(path.parent), panels.dropna().unique()
    notes, values = list(matrix.notes), matrix.values
    if not len(used):
        return matrix
    if unknown := [panel for panel in used if panel not in defined]:
        notes.append(
            f"No data_gene_panel_*.txt beside {path.name} lists the genes of {examples(unknown)}, "
            "so only the genes altered in one of its samples count as sequenced. Add that file."
        )
    altered = values.fillna(0) != 0
    known = {
        panel: defined.get(panel)
        or values.index[altered.loc[:, (panels == panel).to_numpy()].any(axis=1)]
        for panel in used
    }
    if matrix.absent_is_zero:
        covered = sorted(set().union(*known.values()))
        values = values.reindex(values.index.union(covered, sort=False), fill_value=0)
    cells = values.to_numpy(np.float32, copy=True)
    for panel, genes in known.items():
        cells[(cells == 0) & np.outer(~values.index.isin(genes), panels == panel)] = np.nan
    notes.append(
        f"{panels.isin(known).sum()} samples were sequenced with a gene panel "
        f"({examples(known)}); genes outside it are missing."
    )
    values = pd.DataFrame(cells, values.index, values.columns)
    return replace(matrix, values=values, absent_is_zero=False, notes=tuple(notes))
