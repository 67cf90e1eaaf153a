"""How large a layer may be."""

import os
from functools import cache
from pathlib import Path

from omicsnet.errors import InputError

MAX_PATIENTS = 100_000
MAX_FEATURES = 2_000_000
# Room for the widest row, at full precision.
MAX_LINE_CHARACTERS = 32 * MAX_FEATURES
# Four bytes as float32, and one working copy.
BYTES_PER_CELL = 8
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_table_size(source: str, rows: int, columns: int) -> None:
    """Refuse a table that is too large whichever way round it lies."""
    shorter, longer = sorted((rows, columns))
    check_layer_size(source, patients=shorter, features=longer)


def check_layer_size(source: str, *, patients: int, features: int) -> None:
    """Refuse a layer that is beyond the limits, or the memory."""
    if patients > MAX_PATIENTS or features > MAX_FEATURES:
        raise InputError(
            f"{source} is too large: a layer may have up to {MAX_PATIENTS:,} samples and "
            f"{MAX_FEATURES:,} features. Keep fewer, such as the most variable features."
        )
    check_memory(source, patients * features)


def check_memory(source: str, cells: float) -> None:
    """Refuse more cells than the memory holds."""
    needed, present = cells * BYTES_PER_CELL, memory_bytes()
    if needed > present:
        raise InputError(
            f"{source} needs about {needed / 2**30:.1f} GiB of memory, and this machine has "
            f"{present / 2**30:.1f} GiB. Keep fewer features, or use a larger machine."
        )


@cache
def memory_bytes() -> float:
    """Return the machine's memory, or its container's share."""
    if not hasattr(os, "sysconf"):
        return float("inf")
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    share = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return min(physical, int(share)) if share.isdigit() else physical
