"""Getting a run's inputs, and refusing what would otherwise fail after training."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from omicsnet.cohort.clinical.selection import subgroup
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.paths import user_path
from omicsnet.cohort.read import Expected, read_cohort
from omicsnet.cohort.references import References
from omicsnet.errors import InputError
from omicsnet.prepare.studies import without_small_studies
from omicsnet.runs.cache import fingerprint
from omicsnet.runs.folder import SUBTYPES, is_finished
from omicsnet.runs.jobs import read_subtypes
from omicsnet.runs.within import members, with_parent_inputs
from omicsnet.settings.predict import PredictSettings
from omicsnet.settings.train import IN_MEMORY, TrainSettings
from omicsnet.threads import default_threads
from omicsnet.training.runtime import Runtime

Settings = TypeVar("Settings", bound=TrainSettings)


def load_cohort(
    source: Any,
    references: References | None = None,
    layers: Sequence[str] | None = None,
    embedded: Sequence[str] | None = None,
    expected: Mapping[str, Expected] | None = None,
) -> Cohort:
    """Read `layers`; with no source, simulate a cohort. Studies must share those `embedded`."""
    if isinstance(source, str) and source == IN_MEMORY:
        raise InputError("That run's cohort was given in Python. Name it with cohort=.")
    if source is None:
        from omicsnet.cohort.simulate import simulate_cohort

        return simulate_cohort().select(layers)
    return read_cohort(source, references, layers=layers, shared=embedded, expected=expected)


def training_inputs(
    settings: TrainSettings, runtime: Runtime, source: Any = None
) -> tuple[Cohort, References]:
    """`source` is a cohort held in memory, in place of `settings.cohort`."""
    references = open_references(settings.reference)
    # Only the verdict and the description look at layers that are not embedded.
    layers = None if settings.stop_after in (None, "verdict") else settings.layers
    if source is None:
        cohort = runtime.cached(load_cohort, settings.cohort, references, layers, settings.layers)
    else:
        cohort = load_cohort(source, references, layers, settings.layers)
    return chosen_patients(cohort, settings), references


def chosen_patients(
    cohort: Cohort, settings: TrainSettings, predicting: PredictSettings | None = None
) -> Cohort:
    """Apply `include`, `exclude` and `within`. `predicting` is given where a model reads it."""
    cohort = subgroup(cohort, settings.include, settings.exclude)
    if predicting is None:
        cohort = without_small_studies(cohort, settings.prepare.study)
    return members(cohort, settings.within, predicting)


def cohort_identity(cohort: Cohort) -> str:
    """Return a digest of the cohort's files, or of its values where it came from none."""
    if cohort.checksums:
        return fingerprint(sorted(cohort.checksums.values()))
    return fingerprint([{name: v.values for name, v in cohort.layers.items()}, cohort.clinical])


def open_references(location: str | PathLike[str] | None) -> References:
    if location is not None and not (location and user_path(location).exists()):
        raise InputError(f"reference names {location or 'nothing'}, which does not exist.")
    return References(None if location is None else Path(location))


def pinned(settings: Settings) -> Settings:
    """Fix what depends on where a command is given, so that the settings repeat the run."""
    settings = with_parent_inputs(settings)
    describe, cohort, features = settings.describe, settings.cohort, settings.features
    return replace(
        settings,
        cohort=[absolute(one) for one in cohort] if isinstance(cohort, list) else absolute(cohort),  # type: ignore[misc]
        exclude=[str(absolute(n)) if user_path(n).is_file() else n for n in settings.exclude],
        within=replace(settings.within, run=absolute(settings.within.run)),
        labels=absolute(settings.labels) if _is_source(settings.labels) else settings.labels,
        reference=absolute(settings.reference),
        features=features if isinstance(features, list) else absolute(features),
        autoencoder=replace(
            settings.autoencoder, start_from=absolute(settings.autoencoder.start_from)
        ),
        threads=settings.threads or default_threads(),
        describe=replace(
            describe, drivers=absolute(describe.drivers), fractions=absolute(describe.fractions)
        ),
    )


def absolute(path: str | None) -> str | None:
    if path is None or path == IN_MEMORY:
        return path
    return str(user_path(path).absolute())


def _is_source(labels: str | None) -> bool:
    """Say whether `labels` is a file or a finished run. Any other folder does not count."""
    return labels is not None and (user_path(labels).is_file() or is_finished(user_path(labels)))


def find_labels(name: str, cohort: Cohort) -> tuple[str | pd.Series, str]:
    """Return the file, run's subtypes or clinical column of this name, and what to call it."""
    if name == IN_MEMORY:
        raise InputError("That run's labels were given in Python. Name them with labels=.")
    if _is_source(name) and (path := user_path(name)).is_dir():
        if not (path / SUBTYPES).is_file():
            raise InputError(f"labels names the run {name}, which has no {SUBTYPES}. Name another.")
        return read_subtypes(path), f"the run {path.name}"
    if _is_source(name):
        return name, Path(name).name
    try:
        return cohort.column(name, setting="labels"), f"the clinical column {name}"
    except InputError as error:
        raise InputError(f"There is no file {name}, and {error}") from None


def check_settings_against(cohort: Cohort, settings: TrainSettings, references: References) -> None:
    """Look up the files and columns that the later stages will ask for."""
    from omicsnet.report.palette import check_appearance

    cohort.select(settings.layers)
    check_appearance(settings.report)
    if settings.has_target:
        return
    if settings.stop_after in (None, "verdict"):
        from omicsnet.evaluate.prognosis import check_prognosis

        check_prognosis(cohort, settings)
    if settings.stop_after is None:
        from omicsnet.describe.drivers import check_drivers
        from omicsnet.describe.inputs import check_inputs

        check_drivers(cohort, settings.drivers)
        check_inputs(cohort, settings.describe, references)
