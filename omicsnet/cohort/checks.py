"""What looks wrong in a cohort that could be read."""

from dataclasses import dataclass
from typing import Literal

from omicsnet.cohort.data import Cohort

Topic = Literal["swap", "duplicate", "outlier", "batch", "dates", "missing", "reading"]


@dataclass(frozen=True)
class Finding:
    topic: Topic
    # The layer concerned; None for the cohort as a whole.
    layer: str | None
    # Whole sentences: what was seen, and what to do about it.
    message: str
    # The patients or features concerned.
    names: tuple[str, ...] = ()


def check_cohort(cohort: Cohort) -> tuple[Finding, ...]:
    return ()
