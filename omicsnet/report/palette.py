"""Each subtype's name, place and colour: the same in every table and figure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd
from matplotlib.colors import is_color_like, to_hex

from omicsnet.errors import InputError, import_extra
from omicsnet.settings.report import ReportSettings
from omicsnet.wording import with_names

# Okabe and Ito's colours, then Paul Tol's: both sets are safe for colour-blind readers.
SUBTYPE_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933"),
    *("#882255", "#44aa99", "#ddcc77", "#117733", "#aa4499", "#cc6677", "#6699cc", "#663300"),
)
# For categories that are not subtypes, so that they are not taken for one.
OTHER_COLOURS = (
    *("#3b4a5a", "#c9b79c", "#8e6c8a", "#9dbfbb", "#a4553f"),
    *("#c3c9e8", "#6b7d3a", "#e8b4b8", "#7d7d7d", "#e3d96f"),
)
INK, GREY, FAINT = "#1f2933", "#6b7785", "#e4e7eb"
SUPPORTED, PARTLY, DOUBTED = "#8fc9b0", "#f5d98f", "#f0a79e"
HIGH, LOW = "#b2182b", "#2166ac"

# The columns of a table that hold subtypes.
SUBTYPE_COLUMNS = ("subtype", "first", "second", "predicted")


def check_appearance(settings: ReportSettings) -> None:
    """Refuse settings that could not be drawn, before any time is spent on a run."""
    for subtype, colour in settings.colours.items():
        if not is_color_like(colour):
            raise InputError(
                f"report.colours gives {subtype} the colour {colour!r}, which is unknown. "
                "Use a name such as teal, or a code such as '#0072b2'."
            )
    names = [name.strip() for name in settings.names.values()]
    if "" in names or len(set(names)) < len(names):
        raise InputError(f"report.names must give each subtype a name of its own, not {names}.")
    if settings.umap:
        import_extra("umap", extra="umap")


def other_colours(categories: Iterable[str]) -> dict[str, str]:
    """Colour categories that are not subtypes."""
    return {name: OTHER_COLOURS[i % len(OTHER_COLOURS)] for i, name in enumerate(categories)}


@dataclass(frozen=True)
class Palette:
    """The subtypes' shown names and colours."""

    # Both are keyed by the subtypes' original names, in the order shown.
    names: dict[str, str]
    colours: dict[str, str]

    @classmethod
    def of(cls, subtypes: Sequence[str], settings: ReportSettings) -> Self:
        """Colours follow the order of `subtypes`, so reordering the page changes none."""
        names = settings.shown_names(subtypes)
        colours = {}
        for subtype, name in names.items():
            default = SUBTYPE_COLOURS[subtypes.index(subtype) % len(SUBTYPE_COLOURS)]
            chosen = settings.colours.get(name, settings.colours.get(subtype, default))
            colours[subtype] = to_hex(chosen)
        return cls(names, colours)

    def among(self, subtypes: Iterable[str]) -> list[str]:
        """Return those that occur in `subtypes`, in the order shown."""
        present = set(subtypes)
        return [subtype for subtype in self.names if subtype in present]

    def labels(self, subtypes: Iterable[str]) -> list[str]:
        return [self.names.get(subtype, subtype) for subtype in subtypes]

    def legend(self, subtypes: Iterable[str]) -> dict[str, str]:
        return {self.names[subtype]: self.colours[subtype] for subtype in self.among(subtypes)}

    def arrange(self, labels: pd.Series) -> pd.Series:
        """Sort patients by subtype, keeping their order within each."""
        place = {subtype: i for i, subtype in enumerate(self.names)}
        return labels.iloc[labels.astype(object).map(place).to_numpy().argsort(kind="stable")]

    def by_subtype(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.iloc[self.arrange(table["subtype"].reset_index(drop=True)).index]

    def in_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Give subtypes their shown names in the columns that hold them."""
        renamed = {old: new for old, new in self.names.items() if old != new}
        columns = [column for column in SUBTYPE_COLUMNS if column in table and renamed]
        return table.assign(**{c: table[c].astype(object).replace(renamed) for c in columns})

    def in_text(self, sentence: str) -> str:
        return with_names(sentence, self.names)
