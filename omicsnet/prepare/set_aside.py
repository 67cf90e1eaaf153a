"""Samples that are no further tumour: normal tissue, and patients who were assayed twice."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import as_text, examples, key
from omicsnet.cohort.data import STUDY, Cohort
from omicsnet.cohort.quality.components import layer_components
from omicsnet.cohort.quality.samples import twins_across, twins_in
from omicsnet.wording import counted

# A whole cell: a word for normal tissue, with at most a few that qualify it and an organ.
_NORMAL = re.compile(
    r"((solid|tissue|matched|paired|blood|derived|tumou?r(?=_adj))_)*"
    r"((adj(acent)?_?)?normal|adjacent|healthy|benign|uninvolved|controls?|nat|nt?"
    r"|(non|para|peri)_?(tumou?r|cancer|malignant|neoplastic)[a-z]*)"
    r"(_(?!like|karyo|cyto)[a-z]+)?(_(tissue|sample))?"
)
_TUMOUR = re.compile(r"tumou?r|cancer|primary|malignan|metasta|oma(_|$)|leuk(a?e)mia")
_SAMPLE_TYPE = re.compile(r"(sample|tissue|specimen)_?type|tumou?r_(or_|vs_)?normal")
_MAY_BE_SAMPLE_TYPE = re.compile(
    r"(sample|tissue|specimen|source|disease|histolog)\w*"
    r"|type|condition|group|class|status|diagnosis|phenotype"
)
# Columns of codes, with those for normal tissue.
_CODED = {
    r"(is_)?(tumou?r|cancer)": r"0|false|no",
    r"(is_)?normal": r"1|true|yes",
    r"sample_type_(id|code)": r"1[0-4]",
}
# The share of a label's variance that a layer's components must explain, for it to mark a tissue.
_APART = 0.5


@dataclass(frozen=True)
class SetAside:
    normals: tuple[str, ...] = ()
    # By repeated sample: the one that stands for it.
    repeats: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def removed_from(self, cohort: Cohort) -> Cohort:
        left_out = [*self.normals, *self.repeats]
        return (
            cohort.subset(cohort.patients.drop(left_out, errors="ignore")) if left_out else cohort
        )


def find_set_aside(cohort: Cohort, kinds: Collection[str]) -> SetAside:
    """`kinds` is `prepare.set_aside`."""
    normals, columns = _normals(cohort) if "normals" in kinds else ((), [])
    repeats = _repeats(cohort, normals) if "duplicates" in kinds else {}
    notes = []
    if normals:
        notes.append(
            f"Set aside {counted(len(normals), 'sample')} that {' or '.join(columns)} calls normal "
            f"tissue ({examples(normals, 3)}); prepare.set_aside changes that."
        )
    if repeats:
        pairs = examples((f"{repeat} as {kept}" for repeat, kept in repeats.items()), 3)
        notes.append(
            f"Set aside {counted(len(repeats), 'sample')} nearly identical to another, so that "
            f"each patient counts once ({pairs}); prepare.set_aside changes that."
        )
    return SetAside(normals, repeats, tuple(notes))


def _normals(cohort: Cohort) -> tuple[tuple[str, ...], list[str]]:
    """`Normal` is also a scan's result and a trial's arm, so the layers must bear the label out."""
    normal, columns = pd.Series(False, cohort.patients), []
    for name, cells in cohort.clinical.reindex(cohort.patients).items():
        marked = cells.isin(_normal_values(name, cells))
        if marked.any() and (_SAMPLE_TYPE.fullmatch(name) or _lie_apart(cohort, marked)):
            normal |= marked
            columns.append(name)
    return tuple(normal.index[normal]), columns


def _normal_values(name: str, cells: pd.Series) -> list[object]:
    if cells.nunique() > len(cells) / 2 or re.search("subtype|pam50", name):
        return []
    words = {cell: key(as_text(cell)) for cell in cells.dropna().unique()}
    codes = next((codes for title, codes in _CODED.items() if re.fullmatch(title, name)), None)
    normals = [c for c, word in words.items() if re.fullmatch(codes or _NORMAL, word)]
    others = " ".join(word for cell, word in words.items() if cell not in normals)
    titled = codes or _SAMPLE_TYPE.fullmatch(name) or _MAY_BE_SAMPLE_TYPE.fullmatch(name)
    # Beside these, Normal is PAM50's normal-like tumour.
    if not others or re.search(r"lum_?[ab]|luminal|basal", others):
        return []
    return normals if titled or any(map(_TUMOUR.search, others.split())) else []


def _lie_apart(cohort: Cohort, marked: pd.Series) -> bool:
    for profile in filter(None, map(layer_components, cohort.layers.values())):
        label = marked[profile.patients].to_numpy(float)
        label -= label.mean()
        axes = profile.axes - profile.axes.mean(axis=0)
        left = label - axes @ np.linalg.lstsq(axes, label)[0]
        if left @ left / (len(label) - 1 - axes.shape[1]) < (1 - _APART) * label.var(ddof=1):
            return True
    return False


def _repeats(cohort: Cohort, normals: Collection[str]) -> dict[str, str]:
    """Two samples are one patient where they are twins in most layers that both have."""
    # Different tumours often gain and lose the same arms.
    found = {name: twins_in(layer) for name, layer in cohort.layers.items() if layer.kind != "cnv"}
    tested = {name: pairs for name, pairs in found.items() if pairs is not None}
    study = cohort.clinical.get(STUDY) if cohort.study is None else cohort.study
    if study is not None and study.nunique() > 1:
        tested = {n: pairs + twins_across(cohort.layers[n], study) for n, pairs in tested.items()}
    distinct = ({tuple(sorted(pair)) for pair in pairs} for pairs in tested.values())
    votes = Counter(pair for pairs in distinct for pair in sorted(pairs))
    presence, groups = cohort.presence, dict[str, set[str]]()
    for (first, second), count in votes.items():
        shared = presence.loc[[first, second], list(tested)].all().sum()
        if 2 * count > shared and first not in normals and second not in normals:
            group = groups.get(first, {first}) | groups.get(second, {second})
            groups |= dict.fromkeys(group, group)
    layers = presence.sum(axis=1)
    kept = {name: min(group, key=lambda p: (-layers[p], p)) for name, group in groups.items()}
    return {name: kept[name] for name in sorted(kept) if kept[name] != name}
