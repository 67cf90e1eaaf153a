"""AnnData and MuData, in and out."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import as_text
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.measures import choice_note
from omicsnet.cohort.naming import KINDS, SCALES
from omicsnet.cohort.paths import require_file
from omicsnet.cohort.tables.limits import check_layer_size
from omicsnet.errors import InputError, import_extra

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


def to_mudata(cohort: Cohort, *, results: pd.DataFrame | None = None) -> Any:
    """Return a MuData of the layers as read, with the clinical table and `results` in `obs`."""
    mudata = import_extra("mudata", extra="mudata")
    with warnings.catch_warnings(action="ignore"):
        data = mudata.MuData({name: _layer(cohort, name) for name in cohort.layers})
    data.obs = _observations(cohort, data.obs_names, results)
    return data


def to_anndata(cohort: Cohort, layer: str, *, results: pd.DataFrame | None = None) -> Any:
    """Return one layer as an AnnData, with the clinical table and `results` in `obs`."""
    data = _layer(cohort.select([layer]), layer)
    data.obs = _observations(cohort, data.obs_names, results)
    return data


def _layer(cohort: Cohort, name: str) -> Any:
    layer = cohort.layers[name]
    data = import_extra("anndata", extra="mudata").AnnData(layer.values)
    data.uns["omicsnet"] = {"kind": layer.kind, "scale": layer.scale}
    if layer.feature_map is not None:
        genes = layer.feature_map.groupby(level=0).agg(";".join)
        data.var["gene_symbol"] = genes.reindex(data.var_names).astype("category")
    return data


def _observations(cohort: Cohort, patients: pd.Index, results: pd.DataFrame | None) -> pd.DataFrame:
    table = cohort.clinical.reindex(patients)
    if results is not None:
        table = table.join(results, lsuffix="_clinical")
    return table.astype(dict.fromkeys(table.select_dtypes(object), "category"))
