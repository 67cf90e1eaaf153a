"""The start of a run: a worker reads and checks the inputs while the libraries load."""

import importlib
import sys
from dataclasses import dataclass
from typing import Any

from omicsnet.cohort.checks import Finding, check_cohort
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.parallel import in_workers
from omicsnet.progress import Stopwatch
from omicsnet.runs.inputs import check_settings_against, training_inputs
from omicsnet.settings.train import TrainSettings
from omicsnet.threads import use_threads
from omicsnet.training.runtime import Runtime


@dataclass(frozen=True)
class Inputs:
    """What was read, and what looks wrong with it."""

    cohort: Cohort
    references: References
    findings: tuple[Finding, ...]


def begin(settings: TrainSettings, source: Any, runtime: Runtime, stopwatch: Stopwatch) -> Inputs:
    """Read a run's inputs. `source` is a cohort held in memory."""

    def read() -> tuple[Inputs, dict[str, float]]:
        own = Stopwatch()
        with use_threads(settings.threads):
            with own.stage("read"):
                cohort, references = training_inputs(settings, runtime, source)
                references = runtime.cached(_with_genes, references)
            with own.stage("check"):
                findings = runtime.cached(check_cohort, cohort)
        return Inputs(cohort, references, findings), own.seconds

    libraries = _libraries(settings)
    spare = source is None and "torch" not in sys.modules and (settings.threads or 1) > 1
    with stopwatch.stage("start"), in_workers([read], int(spare)) as reading:
        # Bad input is refused without waiting for the rest.
        while libraries and reading.running:
            importlib.import_module(libraries.pop(0))
        ((inputs, seconds),) = reading.results("Reading")
        check_settings_against(inputs.cohort, settings, inputs.references)
        for name in libraries:
            importlib.import_module(name)
        # Loading went on beside the reading, so only its time beyond that counts.
        stopwatch.seconds.update(seconds)
    return inputs


def _with_genes(references: References) -> References:
    """The gene tables are the slowest to read, and discovery looks up X and Y in them."""
    _ = references.genes
    return references


def _libraries(settings: TrainSettings) -> list[str]:
    names = ["omicsnet.runs.stages", "omicsnet.report.write", "torch"]
    if not settings.has_target and settings.autoencoder.encoder not in ("linear", "pca", "none"):
        names.append("omicsnet.training.networks")
    return names
