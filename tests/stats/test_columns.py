import numpy as np
import pandas as pd
import pytest

from omicsnet.stats.arrays import distinct_rows
from omicsnet.stats.columns import column_summary


@pytest.mark.parametrize("order", "CF")
def test_a_column_summary_equals_that_of_pandas(order):
    rng = np.random.default_rng(0)
    cells = rng.poisson(2, (300, 1000)).astype(np.float32, order=order)
    cells[:, 0], cells[:, 1] = 1e6 + 0.1, cells[:, 1] + 1e6
    cells[rng.random(cells.shape) < 0.1] = cells[:, 2] = np.nan
    frame = pd.DataFrame(cells)

    found, exact = column_summary(frame), frame.astype(float)

    expected = frame.isna().mean(), frame.eq(0).mean(), exact.min(), exact.std(ddof=0).fillna(0)
    np.testing.assert_allclose(found, np.column_stack(expected), atol=1e-9)
    assert found["sd"][0] == 0


@pytest.mark.parametrize("shape", [(500, 4), (20, 80), (0, 3)])
def test_distinct_rows_are_those_of_numpy(shape):
    marks = np.random.default_rng(0).random(shape) < 0.5

    np.testing.assert_equal(distinct_rows(marks), np.unique(marks, axis=0, return_inverse=True))
