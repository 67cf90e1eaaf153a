"""The description of the subtypes."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class DescribeSettings:
    # Genes to show in the marker heatmap whatever their rank.
    genes: list[str] = field(default_factory=list)
