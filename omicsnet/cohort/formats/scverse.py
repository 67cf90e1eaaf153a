"""AnnData and MuData, in and out."""

import warnings
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import as_text
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.measures import choice_note
from omicsnet.cohort.naming import KINDS, SCALES
from omicsnet.cohort.paths import require_file
from omicsnet.cohort.tables.limits import check_layer_size
from omicsnet.errors import InputError, import_extra, unknown_name, wrong_type

SUFFIXES = (".h5ad", ".h5mu")
_SYMBOLS = ("gene_symbol", "gene_symbols", "gene_name", "symbol")


def load(path: Path) -> Any:
    """Read an .h5ad or .h5mu file."""
    require_file(path)
    mudata = import_extra("mudata", extra="mudata")
    try:
        with warnings.catch_warnings(action="ignore"):
            return mudata.read_h5mu(path) if path.suffix.lower() == ".h5mu" else _read_h5ad(path)
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path} is not a sound {path.suffix} file ({error}).") from error


def _read_h5ad(path: Path) -> Any:
    return import_extra("anndata", extra="mudata").read_h5ad(path)


def modalities(data: Any, name: str) -> dict[str, Any]:
    """Return the AnnData objects in `data`, by name."""
    return dict(data.mod) if hasattr(data, "mod") else {name: data}


def shared_traits(data: Any) -> pd.DataFrame | None:
    """Return a MuData's own columns on its observations."""
    if not hasattr(data, "mod"):
        return None
    own = [name for name in data.obs if name.partition(":")[0] not in data.mod]
    return data.obs[own].rename_axis("sample") if own else None


def to_matrix(data: Any, source: str, layer: str | None = None) -> Matrix:
    """Convert an AnnData. `layer` names one of its `layers` to take in place of X."""
    check_layer_size(source, patients=data.n_obs, features=data.n_vars)
    if (layer and layer not in data.layers) or (not layer and data.X is None):
        raise InputError(
            f"{source} has no {layer or 'X'}. Choose one of its layers with `column:` in "
            f"cohort.yaml: {', '.join(data.layers) or 'it has none'}."
        )
    values = data.to_df(layer).astype(np.float32).rename(index=str, columns=str)
    if len(infinite := np.argwhere(np.isinf(values.to_numpy()))):
        row, column = infinite[0]
        raise InputError(
            f"{source}: {values.columns[column]!r} is infinite for {values.index[row]!r}. "
            "Take the log of x + 1, or set it to NaN."
        )
    stated = data.uns.get("omicsnet", {})
    symbols = next((name for name in _SYMBOLS if name in data.var), None)
    return Matrix(
        values.T,
        source,
        "AnnData",
        kind=stated["kind"] if stated.get("kind") in KINDS else None,
        scale=stated["scale"] if stated.get("scale") in SCALES else None,
        measure=layer,
        notes=(choice_note(layer or "X", data.layers),) if len(data.layers) else (),
        genes=data.var[symbols].dropna().astype(str) if symbols else None,
        traits=data.obs.astype(object).map(as_text) if data.obs.shape[1] else None,
    )


class Results(Protocol):
    """What is read of a run."""

    @property
    def subtypes(self) -> pd.DataFrame | None: ...
    @property
    def held_out(self) -> pd.DataFrame | None: ...
    @property
    def embedding(self) -> pd.DataFrame | None: ...


def to_mudata(cohort: Cohort, *, results: Results | pd.DataFrame | pd.Series | None = None) -> Any:
    """Return a cohort and a run's results as a MuData. It needs the `mudata` extra.

    Args:
        cohort: What `read_cohort` returned. Each layer becomes a modality, with its values as
            read: not logged, scaled or filtered.
        results: A `Run`, or any table or Series indexed by patient, such as `predict` returns.

    Returns:
        A MuData whose `obs` has the clinical table and the run's `subtypes` or, with a target,
        its `held_out` predictions. A clinical column whose name they take gains `_clinical`.
        The run's `embedding`, if it has one, is in `obsm["X_omicsnet"]`, with NaN for patients who
        were not clustered: leave those out before you compute neighbours.
    """
    mudata = import_extra("mudata", extra="mudata")
    with warnings.catch_warnings(action="ignore"):
        data = mudata.MuData({name: _layer(cohort, name) for name in _layers_of(cohort)})
    return _annotated(data, cohort, results)


def to_anndata(
    cohort: Cohort, layer: str, *, results: Results | pd.DataFrame | pd.Series | None = None
) -> Any:
    """Return one layer and a run's results as an AnnData. It needs the `mudata` extra.

    Args:
        cohort: What `read_cohort` returned.
        layer: The layer whose values, as read, become `X`.
        results: As in `to_mudata`.

    Returns:
        An AnnData of the patients who have the layer, with `obs` and `obsm` as in `to_mudata`.
    """
    if not isinstance(layer, str) or layer not in _layers_of(cohort):
        raise unknown_name(layer, _layers_of(cohort), what="layer")
    return _annotated(_layer(cohort, layer), cohort, results)


def _layers_of(cohort: object) -> list[str]:
    if not isinstance(cohort, Cohort):
        raise wrong_type("cohort", cohort, "what omicsnet.read_cohort returns")
    return list(cohort.layers)


def _layer(cohort: Cohort, name: str) -> Any:
    layer = cohort.layers[name]
    data = import_extra("anndata", extra="mudata").AnnData(layer.values)
    data.uns["omicsnet"] = {"kind": layer.kind, "scale": layer.scale}
    if layer.feature_map is not None:
        genes = layer.feature_map.groupby(level=0).agg(";".join)
        data.var["gene_symbol"] = genes.reindex(data.var_names).astype("category")
    return data


def _annotated(data: Any, cohort: Cohort, results: Any) -> Any:
    obs, embedding = cohort.clinical.reindex(data.obs_names), None
    if isinstance(results, pd.Series):
        tables = [results.to_frame("subtype" if results.name is None else results.name)]
    elif results is None or isinstance(results, pd.DataFrame):
        tables = [results]
    elif hasattr(type(results), "held_out"):
        tables, embedding = [results.subtypes, results.held_out], results.embedding
    else:
        raise wrong_type("results", results, "a Run, or a table indexed by patient")
    for table in (table for table in tables if table is not None):
        obs = obs.join(_for_patients(table, obs.index, cohort), lsuffix="_clinical")
    data.obs = obs.astype(dict.fromkeys(obs.select_dtypes(object), "category"))
    if embedding is not None:
        data.obsm["X_omicsnet"] = _for_patients(embedding, obs.index, cohort).to_numpy()
    return data


def _for_patients(table: pd.DataFrame, patients: pd.Index, cohort: Cohort) -> pd.DataFrame:
    if table.index.has_duplicates or not table.index.isin(cohort.patients).any():
        raise InputError(
            f"results must have one row for each patient, named as in {cohort.name}, such as "
            f"{cohort.patients[0]!r}. Its index starts with {list(table.index[:3])}."
        )
    return table.reindex(patients)
