"""A summary of each feature, in one pass over a table that may be a whole methylation array."""

import numpy as np
import pandas as pd

# Blocks of this size stay in the cache through all the steps.
_BLOCK_CELLS = 2**17


def column_summary(values: pd.DataFrame) -> pd.DataFrame:
    """Return each column's share of `missing` and `zero` cells, its `lowest` value and its `sd`."""
    cells, blocks = values.to_numpy(), []
    step = max(16, _BLOCK_CELLS // max(len(cells), 1))
    for start in range(0, cells.shape[1], step):
        block = np.ascontiguousarray(cells[:, start : start + step])
        gaps, lowest = np.isnan(block), np.fmin.reduce(block)
        # Working from the lowest value keeps a constant feature exactly constant.
        above = np.fmax(np.subtract(block, lowest, dtype=np.float64), 0)
        missing, zero = (marks.view(np.uint8).sum(0, np.int32) for marks in (gaps, block == 0))
        known = np.maximum(len(cells) - missing, 1)
        variance = np.einsum("ij,ij->j", above, above) / known - (above.sum(axis=0) / known) ** 2
        blocks.append([missing / len(cells), zero / len(cells), lowest, np.sqrt(variance.clip(0))])
    return pd.DataFrame(np.hstack(blocks).T, values.columns, ["missing", "zero", "lowest", "sd"])
