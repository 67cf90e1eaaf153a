"""Joining several studies into one cohort."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields, replace
from functools import reduce

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import as_text, examples
from omicsnet.cohort.clinical.columns import one_spelling
from omicsnet.cohort.data import STUDY, Cohort, Layer, Roles
from omicsnet.cohort.scales import Scale, mvalues_to_betas
from omicsnet.errors import InputError
from omicsnet.wording import counted

_COMPARED_FEATURES = 2000
# Two samples under one name are one patient where no more than this share of the other patients
# is as like them.
_AS_LIKE = 0.05


def join_studies(studies: Sequence[Cohort], needed: Collection[str] | None = None) -> Cohort:
    """Stack the patients, on the features that all have, and record each patient's study.

    A layer that is not `needed` is left out where the studies share none of its features.
    """
    if not studies:
        raise InputError("The list of cohorts is empty. Name one or more.")
    if len(studies) == 1:
        return studies[0]
    parts: dict[str, Cohort] = {}
    notes: list[str] = []
    for number, study in enumerate(studies, start=1):
        alone = sum(other.name == study.name for other in studies) == 1
        name = study.name if alone else f"{study.name} {number}"
        notes += [f"{name}: {note}" for note in study.notes]
        for title, earlier in parts.items():
            study = _apart_from(study, name, earlier, title, notes)
        parts[name] = study
    layers = {}
    for name in dict.fromkeys(name for study in studies for name in study.layers):
        having = {title: part.layers[name] for title, part in parts.items() if name in part.layers}
        if (layer := _join_layer(having)).values.shape[1]:
            layers[name] = layer
            continue
        sides = "; ".join(f"{n} has {examples(v.values.columns, 3)}" for n, v in having.items())
        notes.append(f"The studies have no {name} feature in common ({sides}).")
        if needed is None or name in needed:
            raise InputError(
                f"{notes[-1]} Name the features alike (`identifiers: symbol` in a cohort.yaml "
                "gives gene symbols), or leave the layer out with layers=[...]."
            )
    segmented = {study.segments is not None and study.genome for study in studies}
    if len(segmented) > 1:
        notes.append("Segments are not used, as not every study has them on the same genome.")
    has_segments = len(segmented) == 1 and studies[0].segments is not None
    roles = {
        role.name: [name for study in studies for name in getattr(study.roles, role.name)]
        for role in fields(Roles)
    }
    roles["technical"].append(STUDY)
    joined = Cohort(
        layers,
        _join_clinical(parts, notes),
        Roles(**{role: tuple(dict.fromkeys(names)) for role, names in roles.items()}),
        segments=pd.concat([part.segments for part in parts.values()]) if has_segments else None,
        genome=studies[0].genome,
        name=" + ".join(parts),
        simulated=any(study.simulated for study in studies),
        notes=tuple(notes),
        standardised={old: new for study in studies for old, new in study.standardised.items()},
    )
    if all(study.checksums for study in studies):
        sums = {f"{n}/{file}": v for n, part in parts.items() for file, v in part.checksums.items()}
        joined = replace(joined, checksums=sums)
    return replace(joined, attrition=(("with any layer", len(joined.patients)),))


def _apart_from(study: Cohort, name: str, earlier: Cohort, title: str, notes: list[str]) -> Cohort:
    """A patient of both studies counts once. Strangers who share an identifier are told apart."""
    if not len(both := study.patients.intersection(earlier.patients)):
        return study
    said = f"{counted(len(both), 'identifier')} of {name} ({examples(both, 3)})"
    if not _same_patients(study, earlier, both):
        notes.append(f"{said} are in {title} too, but for other samples; they end in '@{name}'.")
        names = {patient: f"{patient}@{name}" for patient in both}
        segments = study.segments
        return replace(
            study,
            layers={n: replace(v, values=v.values.rename(names)) for n, v in study.layers.items()},
            clinical=study.clinical.rename(names),
            segments=None if segments is None else segments.replace({"sample": names}),
        )
    notes.append(f"{said} are patients of {title} too, and count once, as that study's.")
    rest = study.subset(study.patients.difference(both))
    new = {n: layer for n, layer in study.layers.items() if n not in earlier.layers}
    return replace(rest, layers=rest.layers | new, clinical=study.clinical)


def _same_patients(study: Cohort, other: Cohort, both: pd.Index) -> bool:
    """Where no layer can tell, the identifiers are believed."""
    alike: list[bool] = []
    for name in study.layers.keys() & other.layers.keys():
        ours, theirs = study.layers[name].analysed, other.layers[name].analysed
        shared = ours[ours.columns.intersection(theirs.columns)]
        features = shared.var().nlargest(_COMPARED_FEATURES).index
        named = both.intersection(ours.index).intersection(theirs.index)
        if len(named) and len(features) and min(len(ours), len(theirs)) > 2:
            likeness = _standard(ours[features]).loc[named] @ _standard(theirs[features]).T
            own = np.diag(likeness[named])[:, None]
            alike += list((likeness > own).mean(axis=1) <= _AS_LIKE)
    return 2 * sum(alike) >= len(alike)


def _standard(values: pd.DataFrame) -> pd.DataFrame:
    scores = ((values - values.mean()) / values.std()).fillna(0)
    return scores.div(np.linalg.norm(scores, axis=1) + 1e-9, axis=0)


def _join_layer(layers: Mapping[str, Layer]) -> Layer:
    first, *_ = parts = list(layers.values())
    scales = {layer.scale for layer in parts}
    if len({layer.kind for layer in parts}) > 1 or (len(scales) > 1 and "binary" in scales):
        sides = "; ".join(f"{name}: {v.kind}, {v.scale}" for name, v in layers.items())
        raise InputError(
            f"The studies' {first.name} layers are not alike ({sides}). State their kind and "
            "scale in a cohort.yaml, or give them different names."
        )
    # A gene that a list of mutations leaves out was sequenced, and is not mutated.
    limiting = [layer.values.columns for layer in parts if not layer.absent_is_zero]
    everything = reduce(pd.Index.union, (layer.values.columns for layer in parts))
    features = reduce(pd.Index.intersection, limiting) if limiting else everything
    scale: Scale = first.scale if len(scales) == 1 else "beta" if "beta" in scales else "log"
    # A library's size comes from all of a study's genes, so counts are converted first.
    scale = "log" if scale == "counts" else scale
    tables = [_on_scale(layer, scale).reindex(columns=features, fill_value=0) for layer in parts]
    maps = [layer.feature_map for layer in parts if layer.feature_map is not None]
    notes = [f"{name}: {note}" for name, layer in layers.items() for note in layer.notes]
    if len(features) < len(everything):
        notes.append(f"Kept the {len(features):,} of {len(everything):,} features that all have.")
    return replace(
        first,
        values=pd.concat(tables).astype(np.float32),
        scale=scale,
        feature_map=maps[0][maps[0].index.isin(features)] if maps else None,
        source=", ".join(layer.source for layer in parts),
        notes=tuple(notes),
        absent_is_zero=not limiting,
    )


def _on_scale(layer: Layer, scale: Scale) -> pd.DataFrame:
    if layer.scale == scale:
        return layer.values
    return mvalues_to_betas(layer.values) if scale == "beta" else layer.analysed


def _join_clinical(parts: Mapping[str, Cohort], notes: list[str]) -> pd.DataFrame:
    """A study that has a column of several studies keeps them apart."""
    tables = []
    for name, part in parts.items():
        table, study = part.clinical.reindex(part.patients), pd.Series(name, part.patients)
        if STUDY in table and table[STUDY].nunique() > 1:
            study += ": " + table[STUDY].map(as_text)
        tables.append(table.dropna(axis=1, how="all").assign(**{STUDY: study}))
    # A patient of two studies takes each value from the first that has it.
    joined = pd.concat(tables).groupby(level=0, sort=False).first().rename_axis("sample")
    for name in joined.select_dtypes(object):
        text = joined[name].map(as_text, na_action="ignore")
        joined[name] = one_spelling(text.where(text.notna(), np.nan), notes)
    return joined
