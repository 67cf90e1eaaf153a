"""Cohort and Layer: the data that every stage works on."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import key
from omicsnet.cohort.display import Section, Shown
from omicsnet.cohort.scales import Scale, to_analysis_scale
from omicsnet.errors import InputError

Kind = Literal[
    "mrna", "mirna", "lncrna", "methylation", "rppa", "protein", "cnv", "mutation", "generic"
]
EXPRESSION_KINDS = ("mrna", "mirna", "lncrna")
Genome = Literal["hg19", "hg38"]
# The clinical column that says which study a patient came from.
STUDY = "study"


@dataclass(frozen=True)
class Doubt:
    """Something that stops an analysis, though `check` can still show what was read."""

    topic: str
    cause: str
    # The line of cohort.yaml that settles it, and the keys that it goes under.
    setting: str = ""
    section: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        if not self.setting:
            return self.cause
        keys = [*(f"{name}:" for name in self.section), self.setting]
        lines = "\n".join("  " * (depth + 1) + line for depth, line in enumerate(keys))
        return f"{self.cause} Settle it in a cohort.yaml beside the data:\n{lines}"


@dataclass(frozen=True, eq=False, repr=False)
class Layer(Shown):
    """One assay."""

    name: str
    kind: Kind
    # Patients by features, float32, as read. Both axes are unique strings; NaN is missing.
    values: pd.DataFrame
    scale: Scale
    # True where the user stated the scale, False where it was inferred from the values.
    scale_declared: bool = False
    # Gene symbols indexed by feature; a feature repeats where it has several genes.
    feature_map: pd.Series | None = None
    source: str = ""
    # Sentences on how the file was read.
    notes: tuple[str, ...] = ()
    # True for a list of mutations, where a gene that is not listed is not mutated.
    absent_is_zero: bool = False

    @cached_property
    def analysed(self) -> pd.DataFrame:
        """The values on the scale that is analysed."""
        return to_analysis_scale(self.values, self.scale)

    @property
    def patients(self) -> pd.Index:
        return self.values.index

    @property
    def has_events(self) -> bool:
        """Whether it holds mutations, gains or losses, of which any common one leaves a gap."""
        return self.scale == "binary" or self.kind == "cnv"

    def subset(self, patients: Iterable[str]) -> Self:
        """Keep those of `patients` who have this layer, in the order given."""
        wanted = pd.Index(list(patients), name="sample")
        rows = self.patients.get_indexer(wanted)
        rows, wanted = rows[rows >= 0], wanted[rows >= 0]
        if np.array_equal(rows, np.arange(len(self.patients))):
            return self
        cells = self.values.to_numpy()
        # Keeping the order in memory is several times faster.
        cells = cells.T.take(rows, axis=1).T if cells.flags.f_contiguous else cells[rows]
        return replace(self, values=pd.DataFrame(cells, wanted, self.values.columns))

    def outline(self, *, settled: bool = True) -> str:
        nature = f"{self.kind}, {self.scale} scale" if settled else "kind or scale to settle"
        return f"{len(self.patients):,} patients x {self.values.shape[1]:,} features; {nature}"

    def sections(self) -> Iterator[Section]:
        yield Section(f"{self.name}: {self.outline()}", items=self.notes)


@dataclass(frozen=True)
class Expected:
    """What a model knows of a layer, which settles what a few patients' values cannot."""

    kind: Kind
    scale: Scale
    features: Sequence[str]


@dataclass(frozen=True)
class Roles:
    """What clinical columns are for: as declared, or else as their names plainly say."""

    technical: tuple[str, ...] = ()
    reference: tuple[str, ...] = ()
    adjustment: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Cohort(Shown):
    """Layers and clinical data, joined by patient identifier."""

    layers: dict[str, Layer]
    # One row per patient. Each endpoint is NAME_time (days) and NAME_event (0 or 1).
    clinical: pd.DataFrame = field(default_factory=pd.DataFrame)
    roles: Roles = Roles()
    # Copy-number segments: sample, chrom (such as chr1), start, end, value (log2 ratio).
    segments: pd.DataFrame | None = None
    genome: Genome = "hg19"
    name: str = "cohort"
    simulated: bool = False
    notes: tuple[str, ...] = ()
    # Each step that chose patients, with the number left after it.
    attrition: tuple[tuple[str, int], ...] = ()
    # SHA-256 by file name.
    checksums: dict[str, str] = field(default_factory=dict)
    # Clinical columns as the user named them, each with the standard column made from it.
    standardised: dict[str, str] = field(default_factory=dict)
    # By clinical column of numbers, and then by patient: text that was read as missing.
    stray_text: dict[str, pd.Series] = field(default_factory=dict)
    # By patient, once several studies have been put on one scale: the study.
    study: pd.Series | None = None

    @cached_property
    def presence(self) -> pd.DataFrame:
        """Who has which layer: booleans, for every patient with any layer, sorted by identifier."""
        everyone = sorted({name for layer in self.layers.values() for name in layer.patients})
        index = pd.Index(everyone, name="sample")
        return pd.DataFrame(
            {name: index.isin(layer.patients) for name, layer in self.layers.items()}, index=index
        )

    @property
    def patients(self) -> pd.Index:
        return self.presence.index

    @property
    def complete_patients(self) -> pd.Index:
        """The patients who have every layer."""
        return self.patients[self.presence.all(axis=1)]

    @property
    def analysed(self) -> dict[str, pd.DataFrame]:
        """Each layer's values on the scale that is analysed."""
        return {name: layer.analysed for name, layer in self.layers.items()}

    @cached_property
    def endpoints(self) -> dict[str, pd.DataFrame]:
        """By endpoint, such as `os`: `time` and `event` of the patients who have both."""
        names = [c.removesuffix("_event") for c in self.clinical if c.endswith("_event")]
        return {
            name: self.clinical[[f"{name}_time", f"{name}_event"]]
            .set_axis(["time", "event"], axis=1)
            .dropna()
            .astype({"time": float, "event": bool})
            for name in names
            if f"{name}_time" in self.clinical
        }

    @property
    def variables(self) -> pd.DataFrame:
        """The clinical columns to describe: no outcomes, and none under two names.

        A standard column stands for its source, unless the source has a role.
        """
        with_role = {name for names in vars(self.roles).values() for name in names}
        twins = {new if old in with_role else old for old, new in self.standardised.items()}
        outcomes = [f"{name}_{part}" for name in self.endpoints for part in ("time", "event")]
        return self.clinical.drop(columns=[*outcomes, *twins - with_role], errors="ignore")

    def column(self, name: str, *, setting: str) -> pd.Series:
        """Return the clinical column that `setting` names, for every patient."""
        found = name if name in self.clinical else key(name)
        if found not in self.clinical:
            known = ", ".join(self.clinical.columns) or "none: there is no clinical table"
            raise InputError(
                f"{setting} names {name!r}, which is not a clinical column. Choose from: {known}."
            )
        return self.clinical[found].reindex(self.patients)

    def select(self, layers: Sequence[str] | None) -> Self:
        """Keep the named layers, in the cohort's order; None keeps all."""
        if layers is None:
            return self
        if not layers or not set(layers) <= set(self.layers):
            raise InputError(
                f"layers={list(layers)} does not match {self.name}. "
                f"Choose one or more of: {', '.join(self.layers)}."
            )
        return replace(self, layers={n: v for n, v in self.layers.items() if n in layers})

    def subset(self, patients: Iterable[str]) -> Self:
        """Keep these patients, in the order given."""
        kept, segments = list(patients), self.segments
        return replace(
            self,
            layers={name: layer.subset(kept) for name, layer in self.layers.items()},
            clinical=self.clinical[self.clinical.index.isin(kept)],
            segments=None if segments is None else segments[segments["sample"].isin(kept)],
        )

    def part(self, patients: Iterable[str]) -> Self:
        """Keep these patients, and only the layers that some of them have."""
        some = self.subset(patients)
        return replace(some, layers={n: v for n, v in some.layers.items() if len(v.patients)})

    def sections(self, unsettled: Collection[str] = ()) -> Iterator[Section]:
        layers = [(n, v.outline(settled=n not in unsettled)) for n, v in self.layers.items()]
        head = self.patient_section()
        yield replace(head, rows=[*head.rows, *layers])
        yield from self.clinical_sections()

    def patient_section(self) -> Section:
        steps = self.attrition if len(self.attrition) > 1 else ()
        sizes = (
            f": {len(self.patients):,} patients, {len(self.complete_patients):,} with every layer"
        )
        title = self.name + (sizes if self.layers else "")
        return Section(title, items=[f"{count:,} {step}" for step, count in steps])

    def clinical_sections(self) -> Iterator[Section]:
        patients, columns = self.clinical.shape
        if not patients:
            return
        rows, missing = [], self.clinical.isna().mean()
        for name, table in self.endpoints.items():
            counts = f"{len(table):,} patients, {table['event'].sum():,} events"
            rows.append((name, f"{counts}, up to {max(table['time'], default=0):,.0f} days"))
        for role, names in vars(self.roles).items():
            shown = (f"{name} ({missing.get(name, 1):.0%} missing)" for name in names)
            rows.append((role, ", ".join(shown) or "none"))
        known = self.clinical.index.isin(self.patients).sum()
        matched = f", {known:,} with a layer" if self.layers else ""
        yield Section(f"clinical: {patients:,} patients{matched}; {columns} columns", rows)
