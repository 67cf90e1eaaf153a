"""Cancer subtypes from multi-omics data. The names here load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

from omicsnet.errors import InputError

if TYPE_CHECKING:
    from omicsnet.api import (
        check_cohort,
        compare,
        describe_subtypes,
        fetch_cbioportal,
        fetch_references,
        fetch_tcga,
        fit_subtypes,
        load_model,
        load_run,
        predict,
        read_cohort,
        save_run,
        simulate_cohort,
        sweep,
        train,
    )
    from omicsnet.cluster.estimator import ConsensusClustering
    from omicsnet.cohort.formats.scverse import to_anndata, to_mudata
    from omicsnet.registry import register
    from omicsnet.runs.result import Run

__version__ = "0.3.0"
__all__ = [
    "ConsensusClustering",
    "InputError",
    "Run",
    "check_cohort",
    "compare",
    "describe_subtypes",
    "fetch_cbioportal",
    "fetch_references",
    "fetch_tcga",
    "fit_subtypes",
    "load_model",
    "load_run",
    "predict",
    "read_cohort",
    "register",
    "save_run",
    "simulate_cohort",
    "sweep",
    "to_anndata",
    "to_mudata",
    "train",
]
_OUTSIDE_API = {
    "ConsensusClustering": "cluster.estimator",
    "Run": "runs.result",
    "register": "registry",
    "to_anndata": "cohort.formats.scverse",
    "to_mudata": "cohort.formats.scverse",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"omicsnet has no {name!r}. It has: {', '.join(__all__)}.")
    return getattr(import_module(f"omicsnet.{_OUTSIDE_API.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
