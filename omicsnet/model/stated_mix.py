"""The case mix that a user states for a cohort from another platform."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.identifiers import match_patients
from omicsnet.cohort.paths import user_path
from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References
from omicsnet.cohort.tables import read_names
from omicsnet.errors import InputError
from omicsnet.model.profiles import LayerProfile, expectations
from omicsnet.settings.predict import Held, MatchSettings, PredictSettings
from omicsnet.stats.arrays import Floats
from omicsnet.wording import listed


def read_training(options: PredictSettings, profiles: Mapping[str, LayerProfile]) -> Cohort:
    """Read `match.cohort`."""
    references = References(None if options.reference is None else Path(options.reference))
    given = options.match.cohort
    source = given.value if isinstance(given, Held) else user_path(str(given))
    return read_cohort(source, references, expected=expectations(profiles))


def matched_patients(training: Cohort, settings: MatchSettings) -> pd.Index:
    """Return the training patients whom the settings name."""
    if settings.column is not None:
        column = training.column(settings.column, setting="match.column")
        text = column.dropna().astype(str).str.removesuffix(".0")
        wanted = [str(value) for value in settings.values]
        if unknown := sorted(set(wanted) - set(text)):
            raise InputError(
                f"match.values names {unknown[0]!r}, which no patient has in {settings.column!r}. "
                f"Choose from: {', '.join(sorted(set(text))[:20])}."
            )
        return text.index[text.isin(wanted)]
    if (given := settings.patients) is not None:
        place, names = (
            (given, read_names(given)) if isinstance(given, str) else ("match.patients", given)
        )
        return pd.Index(sorted(match_patients(place, names, training.patients)))
    return training.patients


def given_mix(shares: Mapping[str, float], names: Mapping[str, str]) -> Floats:
    """Return `match.mix` in the order of `names`, which gives each class's shown name."""
    places = {name: i for i, pair in enumerate(names.items()) for name in pair}
    if unknown := [name for name in shares if name not in places]:
        raise InputError(
            f"match.mix names {unknown[0]!r}, but the model's groups are {listed(names.values())}."
        )
    mix = np.bincount([places[name] for name in shares], list(shares.values()), len(names))
    return np.asarray(mix / mix.sum())


def in_words(mix: Floats, names: Mapping[str, str]) -> str:
    """Word a case mix."""
    pairs = zip(mix, names.values(), strict=True)
    return listed(f"{share:.0%} {name}" for share, name in pairs if share >= 0.005)
