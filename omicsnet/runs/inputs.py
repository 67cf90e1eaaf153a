"""Getting a run's inputs, and refusing what would otherwise fail after training."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.read import Expected, read_cohort
from omicsnet.cohort.references import References
from omicsnet.errors import InputError
from omicsnet.runs.cache import fingerprint
from omicsnet.runs.threads import default_threads
from omicsnet.settings.train import IN_MEMORY, TrainSettings
from omicsnet.training.runtime import Runtime

Settings = TypeVar("Settings", bound=TrainSettings)


def load_cohort(
    source: Any,
    references: References | None = None,
    layers: Sequence[str] | None = None,
    expected: Mapping[str, Expected] | None = None,
) -> Cohort:
    """Read a cohort; with no source, simulate one."""
    if isinstance(source, str) and source == IN_MEMORY:
        raise InputError("That run's cohort was given in Python. Name it with cohort=.")
    if source is None:
        from omicsnet.cohort.simulate import simulate_cohort

        return simulate_cohort().select(layers)
    return read_cohort(source, references, layers=layers, expected=expected)


def training_inputs(
    settings: TrainSettings, runtime: Runtime, source: Any = None
) -> tuple[Cohort, References]:
    """`source` is a cohort held in memory, in place of `settings.cohort`."""
    references = open_references(settings.reference)
    # Only the verdict and the description look at layers that are not embedded.
    layers = None if settings.stop_after in (None, "verdict") else settings.layers
    if source is None:
        return runtime.cached(load_cohort, settings.cohort, references, layers), references
    return load_cohort(source, references, layers), references


def cohort_identity(cohort: Cohort) -> str:
    """Return a digest of the cohort's files, or of its values where it came from none."""
    if cohort.checksums:
        return fingerprint(sorted(cohort.checksums.values()))
    return fingerprint([{name: v.values for name, v in cohort.layers.items()}, cohort.clinical])


def open_references(location: str | PathLike[str] | None) -> References:
    if location is not None and not Path(location).expanduser().exists():
        raise InputError(f"reference names {location}, which does not exist.")
    return References(None if location is None else Path(location))


def pinned(settings: Settings) -> Settings:
    """Fix what depends on where a command is given, so that the settings repeat the run."""
    describe = settings.describe
    return replace(
        settings,
        cohort=absolute(settings.cohort),
        reference=absolute(settings.reference),
        features=absolute(settings.features),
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
    return str(Path(path).expanduser().absolute())


def check_settings_against(cohort: Cohort, settings: TrainSettings, references: References) -> None:
    """Look up the files and columns that the later stages will ask for."""
    from omicsnet.report.palette import check_appearance

    cohort.select(settings.layers)
    check_appearance(settings.report)
    if settings.stop_after in (None, "verdict"):
        from omicsnet.evaluate.prognosis import check_prognosis

        check_prognosis(cohort, settings)
    if settings.stop_after is None:
        from omicsnet.describe.drivers import check_drivers
        from omicsnet.describe.inputs import check_inputs

        check_drivers(cohort, settings.drivers)
        check_inputs(cohort, settings.describe, references)
