"""Which hardware trains."""

from dataclasses import replace

import torch

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.tables.limits import memory_bytes
from omicsnet.errors import InputError
from omicsnet.progress import console
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.training.runtime import Runtime

# What a refit needs at its peak: copies of the layers, and the coordinates under each resample.
_BYTES_PER_VALUE, _BYTES_PER_PATIENT = 8, 20_000


def choose_gpus(runtime: Runtime) -> tuple[list[int], str | None]:
    """Return the GPUs that train, or none for the CPU, and a note if a GPU was passed over."""
    settings = runtime.trainer
    found = 0 if settings.accelerator == "cpu" else torch.cuda.device_count()
    if found == 0 and settings.accelerator != "gpu":
        return [], None
    # Cards are counted whatever the driver, so only a calculation shows that one works.
    first = runtime.slot * settings.devices
    gpus = [(first + n) % found for n in range(min(found, settings.devices))]
    if problem := next(filter(None, map(_problem, gpus)), None):
        if settings.accelerator == "auto":
            return [], f"{problem} So the networks train on the CPU."
        raise InputError(f"{problem} Check the driver against torch's build, or use trainer=cpu.")
    if found < settings.devices:
        remedy = f"Set trainer.devices={found}" if found else "Install a CUDA build and its driver"
        raise InputError(
            f"The trainer settings ask for {settings.devices} GPU(s), but torch "
            f"{torch.__version__} finds {found}. {remedy}, or use trainer=cpu."
        )
    return gpus, None


def settle_device(runtime: Runtime) -> tuple[Runtime, str | None]:
    """Decide `auto` once for a whole run, and print the note if there is one."""
    gpus, note = choose_gpus(runtime)
    if note:
        console.print(note, markup=False)
    settings = replace(runtime.trainer, accelerator="gpu" if gpus else "cpu")
    return replace(runtime, trainer=settings), note


def refit_workers(cohort: Cohort, settings: AutoencoderSettings) -> int:
    """Return how many forked workers can refit this cohort beside the run itself."""
    # After a fork, torch cannot train where it has seen a GPU, nor numba stream on its threads.
    if torch.accelerator.device_count() or settings.kind == "concatenated":
        return 0
    values = sum(layer.values.size for layer in cohort.layers.values())
    each = _BYTES_PER_VALUE * values + _BYTES_PER_PATIENT * len(cohort.patients)
    # The run itself holds about three times as much.
    return max(0, int(min(memory_bytes() / each, len(cohort.patients))) - 3)


def _problem(gpu: int) -> str | None:
    try:
        square = torch.ones(2, 2, device=f"cuda:{gpu}")
        # Errors in kernels surface only when a result is read.
        (square @ square).sum().item()
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        return f"GPU {gpu} does not work with torch {torch.__version__}: {cause}."
    return None
