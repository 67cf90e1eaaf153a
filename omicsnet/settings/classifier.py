"""The classifiers that assign patients."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClassifierSettings:
    inputs: list[str] | None = None
