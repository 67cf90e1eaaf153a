"""The page and its figures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReportSettings:
    umap: bool = False
