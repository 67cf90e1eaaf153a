"""Work out what a cohort is made of, from a folder, a file, a cohort.yaml or objects in memory."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.clinical.rows import looks_clinical
from omicsnet.cohort.data import Doubt
from omicsnet.cohort.formats import cbioportal, gdc, geo, long, maf, scverse, seg, single
from omicsnet.cohort.formats.detect import has_known_format
from omicsnet.cohort.formats.producers import producer_of
from omicsnet.cohort.identifiers import UUID
from omicsnet.cohort.inputs import Inputs
from omicsnet.cohort.naming import (
    KINDS,
    SIMULATED_MARKER,
    has_table_extension,
    is_document,
    is_hidden,
    is_r_data,
    kind_of_name,
    names_clinical,
    stem,
)
from omicsnet.cohort.paths import require_file, user_path
from omicsnet.cohort.spec import ClinicalSpec, CohortSpec, LayerSpec, load_spec
from omicsnet.cohort.tables import open_sheet
from omicsnet.errors import InputError

_SPEC_NAMES = ("cohort.yaml", "cohort.yml")
_DOWNLOAD_FOLDER = re.compile(
    rf"{UUID.pattern}|gdc_download.*|gdac\..*|clinical\..*", re.IGNORECASE
)
# Archives, and the tables of a TCGA download that have several rows for each patient.
_PASSED_OVER = re.compile(
    r"^(annotations\.|(exposure|family_history|pathology_detail)\.tsv)"
    r"|clinical_(drug|radiation|follow|nte|omf)|\.(zip|tar|tar\.gz|tgz)$",
    re.IGNORECASE,
)
_FOLLOW_UP = "follow_up.tsv"
# What quantifiers call a sample's file, genes before transcripts.
_QUANTIFICATIONS = (
    *("*quant.genes.sf", "*quant.sf", "*abundance.tsv"),
    *("*genes.results", "*ReadsPerGene.out.tab"),
)


def find_inputs(source: Any) -> Inputs:
    """Find the tables in a path, a dict of DataFrames, an AnnData or a MuData."""
    if isinstance(source, Mapping):
        return _in_memory(source)
    if hasattr(source, "obs"):
        return _from_scverse(source, "data")
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A {type(source).__name__} is not a cohort. Give a path, an AnnData, a MuData, or a "
            "dict of DataFrames such as {'mrna': table, 'clinical': table}."
        )
    inputs = _from_path(user_path(source))
    if (inputs.root / SIMULATED_MARKER).exists():
        spec = replace(inputs.spec, simulated=True)
        return replace(inputs, spec=spec, consulted=(*inputs.consulted, SIMULATED_MARKER))
    return inputs


def _from_path(path: Path) -> Inputs:
    if path.is_dir():
        written = [p for p in sorted(path.iterdir()) if p.name.lower() in _SPEC_NAMES]
        return replace(_from_spec(written[0]) if written else _from_folder(path), whole_folder=True)
    require_file(path)
    if path.suffix.lower() in (".yaml", ".yml"):
        return replace(_from_spec(path), whole_folder=True)
    if path.suffix.lower() in scverse.SUFFIXES:
        inputs = _from_scverse(scverse.load(path), stem(path))
        return replace(inputs, root=path.parent, name=path.stem, container=path)
    return replace(_from_files(path.parent, [path]), name=path.name)


def _in_memory(tables: Mapping[str, Any]) -> Inputs:
    for name, table in tables.items():
        if not isinstance(name, str) or not (
            isinstance(table, pd.DataFrame) or hasattr(table, "obs")
        ):
            raise InputError(
                f"{name!r} must be a name with a DataFrame or an AnnData as its value."
            )
    clinical = [name for name in tables if key(name) == "clinical"]
    layers = {key(name): LayerSpec([name]) for name in tables if name not in clinical}
    spec = CohortSpec(layers=layers, clinical=ClinicalSpec(clinical))
    return Inputs(spec, Path(), "cohort", memory=tables)


def _from_scverse(data: Any, name: str) -> Inputs:
    tables = scverse.modalities(data, name)
    unnamed = frozenset(key(name) for name in tables if key(name) not in KINDS)
    if (traits := scverse.shared_traits(data)) is not None:
        tables["clinical"] = traits
    return replace(_in_memory(tables), unnamed=unnamed)


def _from_spec(path: Path) -> Inputs:
    """What a cohort.yaml leaves without a file is looked for in its folder."""
    spec = load_spec(path)
    name = spec.name or path.resolve().parent.name
    complete = any(layer.file for layer in spec.layers.values())
    lacking = [n for n, layer in spec.layers.items() if not layer.file]
    if complete and not lacking and (spec.clinical is None or spec.clinical.file):
        return Inputs(spec, path.parent, name, spec_file=path)
    described = [replace(layer, file=[]) for layer in spec.layers.values()]
    claimed = Inputs(spec, path.parent, name).files(described).values()
    found = _from_folder(path.parent, {file.resolve() for file in claimed})
    layers = {} if complete else dict(found.spec.layers)
    for title, layer in spec.layers.items():
        if not layer.file and title not in found.spec.layers:
            raise InputError(f"{path}: the layer {title!r} has no file. Add `file: PATH` under it.")
        layers[title] = layer if layer.file else _overlay(found.spec.layers[title], layer)
    clinical = _overlay(found.spec.clinical or ClinicalSpec(), spec.clinical or ClinicalSpec())
    spec = replace(
        spec,
        layers=layers,
        clinical=clinical,
        samples=spec.samples or found.spec.samples,
        segments=spec.segments if complete else spec.segments or found.spec.segments,
        genome=spec.genome or found.spec.genome,
    )
    if complete:
        return Inputs(spec, path.parent, name, spec_file=path)
    return replace(found, spec=spec, name=name, spec_file=path)


def _overlay(found: Any, stated: Any) -> Any:
    given = {
        name: getattr(stated, name) for name, value in asdict(stated).items() if value is not None
    }
    return replace(found, **{**given, "file": stated.file or found.file})


def _from_folder(folder: Path, claimed: Collection[Path] = ()) -> Inputs:
    """`claimed` holds the files to which a cohort.yaml gives some use other than a layer."""
    if cbioportal.recognises(folder):
        spec, notes = cbioportal.describe_study(folder)
        return Inputs(
            spec, folder, folder.resolve().name, consulted=("meta*.txt",), notes=tuple(notes)
        )
    files = _data_files(folder)
    platforms = [path for path in files if geo.is_platform(path) and not _is_series(path)]
    inputs = _from_data_files(folder, [path for path in files if path not in platforms], claimed)
    layers = dict(inputs.spec.layers)
    for name, layer in layers.items():
        # A series of several platforms has one file for each, such as GSE1-GPL96_series_matrix.
        named = [path for path in platforms if _platform(path.name) == _platform(layer.file[0])]
        alone = len(platforms) == 1 and kind_of_name(name) in (None, "mrna")
        if named or (alone and _platform(layer.file[0]) is None):
            layers[name] = replace(layer, feature_map=(named or platforms)[0].name)
    return replace(inputs, spec=replace(inputs.spec, layers=layers))


def _platform(name: str) -> str | None:
    found = re.search(r"gpl\d+", name.lower())
    return found and found[0]


def _is_series(path: Path) -> bool:
    return kind_of_name(path.name) is not None or "series" in path.name.lower()


def _from_data_files(folder: Path, files: list[Path], claimed: Collection[Path]) -> Inputs:
    # A layer's file may hold the clinical data too.
    files = [p for p in files if p.resolve() not in claimed or kind_of_name(p.name)] or files
    files = _without_spare_r_data(files)
    quantified = _quantifications(folder, files)
    if not any(stem(path) in KINDS for path in files):
        return _from_files(folder, _with_downloads(folder, list(dict.fromkeys(files + quantified))))
    # Beside tables that are named after their layers, only what adds a new kind is read.
    exact = [path for path in files if stem(path) in (*KINDS, "clinical")]
    taken = [stem(path) for path in exact]
    for name in (name for name in taken if taken.count(name) > 1):
        twins = examples(path.name for path in exact if stem(path) == name)
        raise InputError(f"{folder} has more than one {name} table: {twins}. Keep one.")
    others = [path for path in files if path not in exact and _adds(path, taken)]
    order = (*KINDS, "clinical")
    exact.sort(key=lambda path: order.index(stem(path)))
    return _from_files(folder, list(dict.fromkeys(exact + others + quantified)))


def _adds(path: Path, taken: list[str]) -> bool:
    if re.search(r"\.seg(\.|$)|^segments\.", path.name, re.IGNORECASE):
        return True
    role = _named_role(path)
    lacking = role is not None and (role not in taken or role == "generic")
    return path.name == _FOLLOW_UP or (lacking and has_table_extension(path))


def _named_role(path: Path) -> str | None:
    return "clinical" if names_clinical(path.name) else kind_of_name(path.name)


def _data_files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if not (
            path.is_dir() or is_hidden(path) or is_document(path) or _PASSED_OVER.search(path.name)
        )
        and (path.name != _FOLLOW_UP or _is_follow_up(path))
    ]


def _is_follow_up(path: Path) -> bool:
    """The GDC writes an empty file where a project has none."""
    return path.stat().st_size > 2 and gdc.is_follow_up(open_sheet(path).header.cells)


def _without_spare_r_data(files: list[Path]) -> list[Path]:
    """An R file may hold anything, so it is read only for what its name says and others lack."""
    supplied = {None, *(_named_role(path) for path in files if not is_r_data(path))}
    return [p for p in files if not is_r_data(p) or _named_role(p) not in supplied] or files


def _quantifications(folder: Path, files: list[Path]) -> list[Path]:
    """Find a quantifier's files, down to three folders deep, unless a table may hold mRNA."""
    tables = [p for p in files if not any(map(p.match, _QUANTIFICATIONS))]
    named = any(stem(path) in KINDS for path in files)
    if any(_named_role(p) == "mrna" or not (named or _named_role(p)) for p in tables):
        return []
    for name in _QUANTIFICATIONS:
        for depth in range(4):
            found = sorted(p for p in folder.glob("*/" * depth + name) if not is_hidden(p))
            if len(found) > 1:
                return found
    return []


def _with_downloads(folder: Path, files: list[Path]) -> list[Path]:
    """Add the files in the sub-folders that the GDC and Firehose unpack into."""
    for inner in sorted(folder.iterdir()):
        if inner.is_dir() and not inner.is_symlink() and _DOWNLOAD_FOLDER.fullmatch(inner.name):
            files = files + _with_downloads(inner, _data_files(inner))
    return files


def _from_files(root: Path, files: list[Path]) -> Inputs:
    groups: dict[str, list[str]] = {}
    names: dict[str, str] = {}
    for path in files:
        role = _role(path)
        groups.setdefault(role, []).append(path.relative_to(root).as_posix())
        names.setdefault(role, stem(path) or "layer")
    sheets, segments = groups.pop("sample sheet", []), groups.pop("segments", [])
    # A table of survival alone is the curated one, so it goes first.
    clinical = sorted(groups.pop("clinical", []), key=lambda name: "survival" not in name.lower())
    layers: dict[str, LayerSpec] = {}
    for role, members in groups.items():
        name = names[role] if names[role] not in layers else f"{names[role]}_{len(layers) + 1}"
        layers[name] = LayerSpec(members)
    doubts = []
    if len(sheets) > 1:
        cause = f"{root} has several sample sheets: {examples(sheets)}."
        doubts.append(Doubt("samples", cause, "samples: FILE"))
    spec = CohortSpec(None, layers, ClinicalSpec(clinical), next(iter(sheets), None), segments)
    unnamed = frozenset(layers).difference(KINDS)
    return Inputs(spec, root, root.resolve().name, unnamed=unnamed, doubts=tuple(doubts))


def _role(path: Path) -> str:
    """Say what a file is. Files with the same answer are read as one."""
    if stem(path) == "clinical":
        return "clinical"
    if path.suffix.lower() in scverse.SUFFIXES or stem(path) in KINDS:
        return str(path)
    sheet = open_sheet(path)
    if gdc.is_sample_sheet(sheet):
        return "sample sheet"
    if seg.recognises(sheet):
        return "segments"
    if maf.recognises(sheet):
        return "mutations"
    if (producer := producer_of(sheet.header.cells[:100])) and producer.scale == "counts":
        return producer.name
    if single.recognises(sheet) and not long.recognises(sheet):
        return single.signature(sheet)
    if names_clinical(path.name) or (not has_known_format(sheet) and looks_clinical(sheet)):
        return "clinical"
    return str(path)
