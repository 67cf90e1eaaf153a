"""The tests of whether subtypes are real."""

from dataclasses import dataclass

from omicsnet.settings.ranges import Count, ProperShare


@dataclass(frozen=True)
class VerdictSettings:
    level: ProperShare = 0.05
    # Fits to resampled patients, and fits with other seeds, that measure replication.
    refits: Count = 5
    seeds: Count = 2
