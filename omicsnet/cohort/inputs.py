"""The files, or tables in memory, that a cohort is made from."""

import glob
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omicsnet.cohort.data import Doubt
from omicsnet.cohort.formats import cbioportal, scverse
from omicsnet.cohort.formats.detect import read_matrix
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.naming import has_table_extension
from omicsnet.cohort.paths import user_path
from omicsnet.cohort.spec import CohortSpec, LayerSpec
from omicsnet.cohort.tables import open_sheet
from omicsnet.cohort.tables.sheets import Sheet
from omicsnet.errors import InputError


@dataclass(frozen=True, eq=False)
class Inputs:
    """A cohort's tables, found but not yet read."""

    spec: CohortSpec
    # Paths in `spec` are relative to this.
    root: Path
    name: str
    # DataFrames and AnnData objects, which `spec` names as if they were files.
    memory: Mapping[str, Any] = field(default_factory=dict)
    # The file that `memory` came from.
    container: Path | None = None
    # Layers that take the name of their kind once that is known.
    unnamed: frozenset[str] = frozenset()
    # The user's cohort.yaml; None where `spec` was worked out from the files.
    spec_file: Path | None = None
    # True where the user named a folder or a cohort.yaml, so that each file there is accounted for.
    whole_folder: bool = False
    # Files that only said what the others are.
    consulted: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()

    def path(self, name: str) -> Path:
        return self.root / user_path(name.replace("\\", "/"))

    def is_list(self, entry: str) -> bool:
        """Say whether an entry of `include` or `exclude` is a file of names, and not a name."""
        return has_table_extension(Path(entry)) or self.path(entry).is_file()

    def expand(self, patterns: Sequence[str]) -> list[str]:
        """Return the files that the patterns match. A name that matches none is kept."""
        names = []
        for pattern in patterns:
            if pattern in self.memory or self.path(pattern).exists():
                names.append(pattern)
            else:
                matches = glob.glob(pattern, root_dir=self.root, recursive=True)  # noqa: PTH207
                names += sorted(matches) or [pattern]
        return names

    def files(self, layers: Iterable[LayerSpec]) -> dict[str, Path]:
        """Return every file that reading these layers opens, by the name that a run records."""
        if self.container:
            return {self.container.name: self.container}
        # A run is passed around, so it records no folder above the cohort's own.
        names = self.opened(layers)
        short = Counter(Path(name).name for name in names)
        return {
            _recorded(Path(name), short[Path(name).name] > 1)
            if Path(name).is_absolute()
            else name: self.path(name)
            for name in names
        }

    def opened(self, layers: Iterable[LayerSpec]) -> list[str]:
        """Return the same files as cohort.yaml names them."""
        spec, included = self.spec, self.spec.include.get("sample")
        named = [spec.samples, *(spec.clinical.file if spec.clinical else ())]
        for layer in layers:
            named += [*layer.file, layer.feature_map, layer.sequenced, layer.panels]
            if layer.panels:
                panels = cbioportal.panel_files(self.path(layer.panels).parent)
                named += [(Path(layer.panels).parent / path.name).as_posix() for path in panels]
        named += [self.spec_file.name] if self.spec_file else []
        listed = spec.exclude + (included if isinstance(included, list) else [])
        named += [entry for entry in listed if self.is_list(entry)]
        files = self.expand([name for name in named if name and name not in self.memory])
        return list(dict.fromkeys(files))

    def sheet(self, name: str, tab: str | None = None) -> Sheet:
        if name in self.memory:
            return open_sheet(self.memory[name], name=f"the table {name!r}")
        if (path := self.path(name)).suffix.lower() in scverse.SUFFIXES:
            return open_sheet(scverse.load(path).obs.rename_axis("sample"), name=str(path))
        return open_sheet(path, tab=tab)

    def matrix(self, name: str, spec: LayerSpec) -> Matrix:
        if hasattr(self.memory.get(name), "obs"):
            return scverse.to_matrix(self.memory[name], str(self.container or name), spec.column)
        if name not in self.memory and (path := self.path(name)).suffix.lower() in scverse.SUFFIXES:
            parts = scverse.modalities(scverse.load(path), path.stem)
            chosen = spec.sheet or next(iter(parts), "")
            if chosen not in parts or (len(parts) > 1 and not spec.sheet):
                raise InputError(f"{path} holds {', '.join(parts)}. Choose one with `sheet:`.")
            return scverse.to_matrix(parts[chosen], str(path), spec.column)
        sheet = self.sheet(name, spec.sheet)
        if spec.sheet and sheet.chosen is None:
            raise InputError(
                f"{sheet.name} is not a workbook, so it has no sheet {spec.sheet!r}. "
                "Remove `sheet:` from cohort.yaml."
            )
        return read_matrix(sheet, spec)


def _recorded(path: Path, shared_name: bool) -> str:
    return f"{path.parent.name}/{path.name}" if shared_name else path.name
