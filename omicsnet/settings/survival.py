"""Analyses that look at outcomes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScreenSettings:
    # Keep only the coordinates that are associated with survival.
    enabled: bool = False
    endpoint: str = "os"


@dataclass(frozen=True)
class PrognosisSettings:
    strata: str | None = None
    treatment: str | None = None
