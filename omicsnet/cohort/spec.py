"""cohort.yaml: which files make a cohort, and how to read them."""

import difflib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import yaml

from omicsnet.cohort.cells import Decimal, key, tidy
from omicsnet.cohort.data import Genome, Kind
from omicsnet.cohort.scales import Scale
from omicsnet.cohort.tables.files import open_text
from omicsnet.errors import InputError

TimeUnit = Literal["days", "weeks", "months", "years"]
DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class LayerSpec:
    """One entry under `layers:`."""

    # Paths or patterns. Several files are joined by sample.
    file: list[str] = field(default_factory=list)
    kind: Kind | None = None
    scale: Scale | None = None
    orientation: Literal["features_in_rows", "samples_in_rows"] | None = None
    feature_map: str | None = None
    # Keep one class of gene.
    genes: Literal["coding", "lncrna"] | None = None
    # Rename the features to their genes.
    identifiers: Literal["symbol"] | None = None
    # Which of a sample's several columns to take, or which layer of an AnnData.
    column: str | None = None
    # Which rows of a long table to take: a value for each column named.
    where: dict[str, str] = field(default_factory=dict)
    # Which sheet of a workbook, table of an R file, or modality of a MuData.
    sheet: str | None = None
    decimal: Decimal | None = None
    # The samples that were sequenced, with or without a mutation.
    sequenced: str | None = None
    # A table of samples and the gene panels that they were sequenced with.
    panels: str | None = None


@dataclass(frozen=True)
class EndpointSpec:
    """One entry under `endpoints:`."""

    # A column of durations, or of dates.
    time: str | None = None
    event: str | None = None
    unit: TimeUnit | None = None
    # The values that mean that the event happened; any other means censored.
    observed: list[str] = field(default_factory=list)
    # What `time` is for those without the event, if another column has it.
    last_seen: str | None = None
    # The column of dates that dates are counted from.
    start: str | None = None


@dataclass(frozen=True)
class ClinicalSpec:
    """The section `clinical:`."""

    # Several files are joined by patient; the first to have a value gives it.
    file: list[str] = field(default_factory=list)
    # The column of identifiers.
    id: str | None = None
    sheet: str | None = None
    decimal: Decimal | None = None
    # Further spellings of a missing value.
    missing: list[str] = field(default_factory=list)
    time_unit: TimeUnit | None = None
    date_order: DateOrder | None = None
    endpoints: dict[str, EndpointSpec] = field(default_factory=dict)
    technical: list[str] | None = None
    reference: list[str] | None = None
    adjustment: list[str] | None = None


@dataclass(frozen=True)
class Bounds:
    """A range of a clinical column, for `include:` and `exclude:`."""

    min: float | None = None
    max: float | None = None


@dataclass(frozen=True)
class CohortSpec:
    """The contents of cohort.yaml."""

    name: str | None = None
    layers: dict[str, LayerSpec] = field(default_factory=dict)
    clinical: ClinicalSpec | None = None
    # A GDC sample sheet, or any table of samples and their patients.
    samples: str | None = None
    segments: list[str] = field(default_factory=list)
    genome: Genome | None = None
    # By clinical column: the values, or the range, that a patient must have.
    include: dict[str, list[str] | Bounds] = field(default_factory=dict)
    # Identifiers, or files of them.
    exclude: list[str] = field(default_factory=list)
    simulated: bool = False


_LISTS = {
    "file",
    "segments",
    "exclude",
    "missing",
    "observed",
    "technical",
    "reference",
    "adjustment",
}
_KEYWORDS = {
    "kind",
    "scale",
    "orientation",
    "genes",
    "identifiers",
    "unit",
    "time_unit",
    "date_order",
    "genome",
}


class _TextLoader(yaml.BaseLoader):
    """Everything stays text, so that patient 007 and the answer `no` survive."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for name, _ in node.value:
            if isinstance(name, yaml.ScalarNode) and key(name.value) in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"{name.value!r} is repeated", name.start_mark
                )
            seen.add(key(str(name.value)))
        return super().construct_mapping(node, deep)


def load_spec(path: Path) -> CohortSpec:
    """Read and check a cohort.yaml."""
    with open_text(path) as (stream, _):
        try:
            document = yaml.load(stream.read(), _TextLoader)
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            place = f", line {mark.line + 1}" if mark else ""
            cause = getattr(error, "problem", None) or "it is not YAML"
            raise InputError(
                f"{path}{place}: {cause}. Write `name: value` lines, indented with spaces."
            ) from error
    return checked_spec(document or {}, str(path))


def checked_spec(document: object, path: str) -> CohortSpec:
    """Check nested lists and dictionaries of text. `path` says where they came from."""
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(CohortSpec).validate_python(_section(document, CohortSpec, path))
    except ValidationError as error:
        first = error.errors()[-1]
        place = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
        given = f", not {first['input']!r}" if isinstance(first["input"], str) else ""
        raise InputError(f"{path}, {place}: {first['msg'].lower()}{given}.") from error


def _entries(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{place} must hold `name: value` lines, such as `layers:` or `file:`.")
    return {tidy([name])[0]: item for name, item in value.items() if item not in ("", "null", "~")}


def _section(value: object, schema: type, place: str) -> dict[str, Any]:
    """Check the keys of one section, and expand its shorthands."""
    known = [item.name for item in fields(schema)]
    if "file" in known and not isinstance(value, dict):
        value = {"file": value}
    section: dict[str, Any] = {}
    for written, item in _entries(value, place).items():
        if (name := key(written)) not in known:
            close = difflib.get_close_matches(name, known, n=1)
            remedy = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."
            raise InputError(f"{place}: {written!r} is not a setting here. {remedy}")
        inner = f"{place}, {name}" if schema is CohortSpec else f"{place}.{name}"
        if name in ("layers", "endpoints"):
            kind = LayerSpec if name == "layers" else EndpointSpec
            item = {
                key(n): _section(v, kind, f"{inner}.{n}") for n, v in _entries(item, inner).items()
            }
        elif name == "clinical":
            item = _section(item, ClinicalSpec, inner)
        elif name == "include":
            item = {n: _condition(v, f"{inner}.{n}") for n, v in _entries(item, inner).items()}
        elif isinstance(item, str):
            item = [item] if name in _LISTS else key(item) if name in _KEYWORDS else item
        section[name] = item
    return section


def _condition(value: object, place: str) -> object:
    if isinstance(value, dict):
        return _section(value, Bounds, place)
    return [value] if isinstance(value, str) else value


def dump_spec(spec: CohortSpec) -> str:
    """Return YAML that `load_spec` reads back as `spec`."""
    return yaml.safe_dump(
        _stated(asdict(spec)), sort_keys=False, allow_unicode=True, default_flow_style=False
    )


def _stated(section: Mapping[str, Any]) -> dict[str, Any]:
    stated: dict[str, Any] = {}
    for name, value in section.items():
        emptied_role = value == [] and name in ("technical", "reference", "adjustment")
        if isinstance(value, dict) and value:
            stated[name] = _stated(value)
        elif name == "file" and len(value) == 1:
            stated[name] = value[0]
        elif value or emptied_role or isinstance(value, float):
            stated[name] = value
    return stated
