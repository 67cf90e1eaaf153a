"""usage: omicsnet compare SWEEP [rank_by=replication|gap]

Prints the ranked runs of a sweep, and writes compare.html and compare.tsv into its folder.
`rank_by` defaults to the sweep's own setting. Runs with a target rank by their held-out score.
"""

from dataclasses import dataclass
from pathlib import Path

from omicsnet.cli.arguments import parse_arguments
from omicsnet.settings.train import Ranking


@dataclass(frozen=True)
class Options:
    """The arguments of `compare`."""

    sweep: Path
    rank_by: Ranking | None = None


def run(arguments: list[str]) -> None:
    """Rank a sweep's runs, and print them."""
    options = parse_arguments(Options, arguments, positional=["sweep"])
    from omicsnet.runs.compare import PAGE, compare_runs

    print(compare_runs(options.sweep, options.rank_by))
    print(f"\nPage: {options.sweep / PAGE}")
