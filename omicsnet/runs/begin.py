"""The start of a run: one process reads and checks the inputs while another loads the libraries."""

import importlib
import sys
from dataclasses import replace
from typing import Any

from omicsnet.cohort.references import References
from omicsnet.parallel import in_workers
from omicsnet.progress import Stopwatch
from omicsnet.report.contents import Contents
from omicsnet.runs.inputs import check_settings_against, training_inputs
from omicsnet.runs.stages import checked
from omicsnet.settings.train import TrainSettings
from omicsnet.threads import use_threads
from omicsnet.training.runtime import Runtime


def begin(
    settings: TrainSettings, source: Any, runtime: Runtime, stopwatch: Stopwatch
) -> tuple[Contents, References]:
    """Return a run's first results. `source` is a cohort held in memory."""

    def read() -> tuple[Contents, References]:
        with use_threads(settings.threads):
            with stopwatch.stage("read"):
                cohort, references = training_inputs(settings, runtime, source)
                references = runtime.cached(_with_genes, references)
                check_settings_against(cohort, settings, references)
            return checked(cohort, settings, runtime, stopwatch), references

    libraries = _libraries(settings)
    spare = source is None and "torch" not in sys.modules and (settings.threads or 1) > 1
    with stopwatch.stage("start"), in_workers([read], int(spare)) as reading:
        # Bad input is refused without waiting for the rest.
        while libraries and reading.running:
            importlib.import_module(libraries.pop(0))
        ((begun, references),) = reading.results("Reading")
        for name in libraries:
            importlib.import_module(name)
        # Loading went on beside the reading, so only its time beyond that counts.
        stopwatch.seconds.update(begun.seconds)
    return replace(begun, seconds=stopwatch.seconds), references


def _with_genes(references: References) -> References:
    """The gene tables are the slowest to read, and every run looks up X and Y in them."""
    _ = references.genes
    return references


def _libraries(settings: TrainSettings) -> list[str]:
    names = ["torch", "numba"]
    if not settings.has_target and settings.autoencoder.encoder not in ("linear", "pca", "none"):
        names.append("omicsnet.training.networks")
    return [*names, "omicsnet.report.write"]
