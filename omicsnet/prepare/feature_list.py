"""`features=`: cutting layers down to a user's list."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from omicsnet.cohort.cells import examples
from omicsnet.cohort.data import Layer
from omicsnet.cohort.naming import without_suffixes
from omicsnet.cohort.tables import read_names
from omicsnet.errors import InputError
from omicsnet.wording import counted, listed

# A long list shares this many names with any layer of genes or proteins.
_BY_CHANCE = 10


def keep_listed_features(
    layers: Mapping[str, Layer], given: str | list[str], about: Sequence[str] | None
) -> tuple[dict[str, Layer], list[str]]:
    """Return the layers that the list is about, cut down, and sentences on what was done."""
    if not set(about or ()) <= set(layers):
        raise InputError(
            f"features_in={about} names a layer that is not embedded. "
            f"Choose from: {', '.join(layers)}."
        )
    path, names = (given, read_names(given)) if isinstance(given, str) else ("features", given)
    names = without_suffixes(list(dict.fromkeys(names)))
    found = {name: set(layers[name].values.columns).intersection(names) for name in about or layers}
    lacking = [name for name in found if not found[name]]
    if len(lacking) == len(found) or (about and lacking):
        firsts = [layers[name].values.columns[0] for name in lacking]
        raise InputError(
            f"{path}: none of its names, such as {names[:3]}, is a feature of {listed(lacking)}, "
            f"such as {firsts}. Name them as the layers do, in a file one on each line."
        )
    found = {name: features for name, features in found.items() if features}
    anywhere = set[str]().union(*found.values())
    absent = [name for name in names if name not in anywhere]
    meant = about or _meant(layers, found, len(absent), path)
    cut, notes = {}, []
    for name, features in found.items():
        values = layers[name].values
        if name in meant:
            cut[name] = replace(layers[name], values=values.loc[:, values.columns.isin(features)])
            notes.append(
                f"{name}: the list of features leaves {len(features):,} of {values.shape[1]:,}."
            )
        else:
            notes.append(
                f"{name}: the list of features shares {counted(len(features), 'name')} with it, "
                f"but is about {listed(meant)}, so it is kept whole; features_in changes that."
            )
    if absent:
        notes.append(
            f"Not found, of the list of features: {examples(absent)} ({len(absent):,} in all)."
        )
    return cut, notes


def _meant(
    layers: Mapping[str, Layer], found: Mapping[str, set[str]], absent: int, path: str
) -> list[str]:
    """Genes also name proteins and copy numbers, so a layer needs names of its own on the list."""
    owners = Counter(feature for features in found.values() for feature in features)
    most = max(map(len, found.values()))
    meant = []
    for name, features in found.items():
        own = sum(owners[feature] == 1 for feature in features)
        if len(features) == most or (2 * own > len(features) and own >= min(absent, _BY_CHANCE)):
            meant.append(name)
    rivals = [
        name
        for name, features in found.items()
        if (name not in meant and (2 * len(features) > most or layers[name].kind == "mrna"))
        or (
            name in meant
            and any(2 * len(features & found[n]) > len(features) for n in meant if n != name)
        )
    ]
    if rivals:
        counts = listed(f"{len(features):,} of {name}" for name, features in found.items())
        raise InputError(
            f"{path} names features of several layers: {counts}. Say which it is about, as in "
            f"'features_in=[{rivals[0]}]'."
        )
    return meant
