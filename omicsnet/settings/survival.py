"""Analyses that look at outcomes."""

from dataclasses import dataclass

from omicsnet.settings.ranges import Count, Natural, ProperShare


@dataclass(frozen=True)
class ScreenSettings:
    # Keep only the coordinates that are associated with survival.
    enabled: bool = False
    endpoint: str = "os"
    # A coordinate passes with a Cox score test below `p`, or as one of its layer's `top` best
    # with one below `top_p`.
    p: ProperShare = 0.01
    top: Natural = 3
    top_p: ProperShare = 0.05
    # Shuffles of survival, each with its own screen and clustering, behind the valid p-value.
    permutations: Count = 999
    # Shuffling stops once this many have done as well as the real data; the p-value stays valid.
    stop_after_exceeding: Count = 20
    # Clinical columns to test for independence from the subtypes; null takes histology if present.
    independent_of: list[str] | None = None
    # Layers whose raw features go through the same screen and clustering, as a control;
    # null takes the layer that contributes most to the split.
    controls: list[str] | None = None


@dataclass(frozen=True)
class PrognosisSettings:
    # A clinical column: survival is also compared within each of its levels.
    strata: str | None = None
    # A clinical column: tests whether its effect on survival differs between the subtypes.
    treatment: str | None = None
    # The log-rank p-value comes from permutations where a subtype expects fewer events than this.
    min_expected_events: Natural = 10
    permutations: Count = 9999
    # Cross-validation folds behind the gain in concordance.
    folds: Count = 5
