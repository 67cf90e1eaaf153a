"""Samples that are no further tumour: normal tissue, and patients who were assayed twice."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.quality.samples import twins_in
from omicsnet.wording import counted

_NORMAL = re.compile(
    r"(^|_)(normal(?!_?like)|adjacent|healthy|non_?(tumou?r|cancer|malignant|neoplastic)\w*|nat)(_|$)"
)
_TUMOUR = re.compile(r"tumou?r|cancer|primary|malignan|metasta|oma(_|$)|leuk(a?e)mia")
_TISSUE_COLUMN = re.compile(r"(sample|tissue|specimen)_?(type|class|status|category)?|type|source")
# Words that are short for normal tissue only beside these, which are short for a tumour.
_CODES = {"n": "t", "nt": "tp", "control": "case"}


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
    """`Normal` is also a PAM50 class and a karyotype, so the column must be about the tissue."""
    normal, columns = pd.Series(False, cohort.patients), []
    for name, cells in cohort.clinical.select_dtypes(object).reindex(cohort.patients).items():
        words = {cell: key(str(cell)) for cell in cells.dropna().unique()}
        if len(words) > len(cells) / 2:
            continue
        about_tissue, used = bool(_TISSUE_COLUMN.fullmatch(name)), set(words.values())
        normals = [
            cell
            for cell, word in words.items()
            if _NORMAL.search(word)
            or (about_tissue and _CODES.get(word) in used)
            or (word == "control" and any(map(_TUMOUR.search, used)))
        ]
        others = [word for cell, word in words.items() if cell not in normals]
        named = about_tissue or any(map(_TUMOUR.search, others))
        if normals and others and named and not re.search("subtype|pam50", name):
            normal |= cells.isin(normals)
            columns.append(name)
    return tuple(normal.index[normal]), columns


def _repeats(cohort: Cohort, normals: Collection[str]) -> dict[str, str]:
    """Two samples are one patient where they are twins in most layers that both have."""
    # Different tumours often gain and lose the same arms.
    found = {name: twins_in(layer) for name, layer in cohort.layers.items() if layer.kind != "cnv"}
    tested = {name: pairs for name, pairs in found.items() if pairs is not None}
    votes = Counter(tuple(sorted(pair)) for pairs in tested.values() for pair in pairs)
    presence, groups = cohort.presence, dict[str, set[str]]()
    for (first, second), count in votes.items():
        shared = presence.loc[[first, second], list(tested)].all().sum()
        if 2 * count > shared and first not in normals and second not in normals:
            group = groups.get(first, {first}) | groups.get(second, {second})
            groups |= dict.fromkeys(group, group)
    layers = presence.sum(axis=1)
    kept = {name: min(group, key=lambda p: (-layers[p], p)) for name, group in groups.items()}
    return {name: kept[name] for name in sorted(kept) if kept[name] != name}
