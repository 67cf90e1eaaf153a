"""What to download, and where to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class FetchSettings:
    source: Literal["tcga", "cbioportal", "reference"]
    out: Path
    projects: list[str] | None = None
    layers: list[str] | None = None
    study: str | None = None
    sets: list[str] | None = None
    cache: Path | None = None
    mirror: str | None = None
