"""Calls on two levels: an earlier run's subtypes, and finer ones within one of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def join_levels(
    coarse: pd.DataFrame, fine: pd.DataFrame | None, within: str, subtypes: Sequence[str]
) -> pd.DataFrame:
    """Put the finer calls in place of `within`. `fine` has a row for each patient so called.

    The finer model knows nothing of other patients, so their share of `within` is split evenly.
    """
    columns, fine = [f"p_{name}" for name in subtypes], coarse.iloc[:0] if fine is None else fine
    shares = fine.reindex(index=coarse.index, columns=columns).fillna(1 / len(columns))
    place, whole = coarse.columns.get_loc(f"p_{within}"), coarse[f"p_{within}"]
    before, after = coarse.iloc[:, :place], coarse.iloc[:, place + 1 :]
    calls = pd.concat([before, shares.mul(whole, axis=0), after], axis=1)
    calls["parent_subtype"] = coarse["subtype"]
    called = fine[fine["subtype"].notna()]
    calls.loc[called.index, "subtype"] = called["subtype"]
    calls.loc[called.index, "confidence"] = called["confidence"] * whole[called.index]
    withheld = fine.drop(called.index)
    reasons = coarse["reason"][withheld.index] + " No finer call: " + withheld["reason"]
    calls.loc[withheld.index, "reason"] = np.array([reason.strip() for reason in reasons], object)
    return calls
