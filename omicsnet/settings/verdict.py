"""The tests of whether subtypes are real."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge

from omicsnet.settings.ranges import Natural, ProperShare


@dataclass(frozen=True)
class VerdictSettings:
    # The level of each test.
    level: ProperShare = 0.05
    # Refits that each leave out one of this many folds of the patients; 0 skips them.
    refits: Literal[0] | Annotated[int, Ge(3)] = 5
    # Refits to all patients with other seeds.
    seeds: Natural = 2
