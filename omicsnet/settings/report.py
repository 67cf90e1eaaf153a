"""The page and its figures."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from annotated_types import Ge


@dataclass(frozen=True)
class ReportSettings:
    # The page's heading; null takes the cohort's name.
    title: str | None = None
    # Your own names for the subtypes, such as {C1: Basal}. `predict` uses them too.
    names: dict[str, str] = field(default_factory=dict)
    # Subtypes in the order to show them, by either name. Those left out follow.
    order: list[str] = field(default_factory=list)
    # Colours by either name, such as {C1: '#0072B2', Basal: teal}.
    colours: dict[str, str] = field(default_factory=dict)
    # Formats of the files in figures/, such as [pdf,png]. SVG is always written. A PDF has its
    # text as embedded TrueType, and a PNG has 300 dots per inch.
    formats: list[Literal["svg", "pdf", "png"]] = field(default_factory=lambda: ["svg"])
    # Draw UMAP beside t-SNE (needs the `umap` extra).
    umap: bool = False
    # t-SNE and UMAP draw a sample of at most this many patients.
    map_patients: Annotated[int, Ge(10)] = 1000

    def shown_names(self, subtypes: Sequence[str]) -> dict[str, str]:
        """Map each subtype to the name that users see, in the order that they see them."""
        names = {subtype: self.names.get(subtype, subtype) for subtype in subtypes}
        # Which subtypes exist is known only after training, too late to refuse a name in use.
        kept = {name for subtype, name in names.items() if name == subtype}
        names |= {s: f"{name} ({s})" for s, name in names.items() if name in kept - {s}}
        place = {name: i for i, name in enumerate(self.order)}
        ordered = sorted(names, key=lambda s: place.get(names[s], place.get(s, len(self.order))))
        return {subtype: names[subtype] for subtype in ordered}
