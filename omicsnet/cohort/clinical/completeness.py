"""Whether the patients who lack a time can be left out of a survival analysis."""

import pandas as pd

from omicsnet.wording import endpoint_name

# One outcome must have its time at least this often, as a share of how often the other has.
_FAIR = 0.8


def not_tested(name: str) -> str:
    """Return the opening of the note on an endpoint that is withheld."""
    return f"{endpoint_name(name)} is not tested"


def one_sided_gaps(timed: pd.Series, events: pd.Series, *, death: bool) -> str | None:
    """Say whose times are missing, if that depends on the outcome: it would bend every curve."""
    counts = [
        (int((~timed[events == event]).sum()), int((events == event).sum())) for event in (0, 1)
    ]
    if not all(size for _, size in counts):
        return None
    shares = [lost / size for lost, size in counts]
    worse = int(shares[1] > shares[0])
    (lost, size), (others_lost, others) = counts[worse], counts[1 - worse]
    if 1 - shares[worse] >= _FAIR * (1 - shares[1 - worse]):
        return None
    # A small cohort can lose most of its survivors and never reach significance.
    gross = lost == size or shares[worse] - shares[1 - worse] > 0.5
    if not (gross and lost >= (size + others) / 20):
        from scipy.stats import fisher_exact  # Slow to import, and seldom needed.

        if fisher_exact([[lost, size - lost], [others_lost, others - others_lost]]).pvalue > 0.01:
            return None
    groups = ("the living", "the dead") if death else ("the censored", "those with the event")
    whom = groups[worse] if lost == size else f"{lost / size:.0%} of {groups[worse]}"
    return (
        f"there is no time for {whom} ({lost:,} of {size:,}), against {others_lost:,} of "
        f"{others:,} among {groups[1 - worse]}"
    )
