"""Which hardware trains."""

from dataclasses import replace

import torch

from omicsnet.errors import InputError
from omicsnet.progress import console
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.training.runtime import Runtime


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


def trains_after_fork(settings: AutoencoderSettings) -> bool:
    """Say whether forked workers can train this encoder.

    torch refuses where it has seen a GPU, and numba where a layer streams on its threads.
    """
    return not torch.accelerator.device_count() and settings.kind != "concatenated"


def _problem(gpu: int) -> str | None:
    try:
        square = torch.ones(2, 2, device=f"cuda:{gpu}")
        # Errors in kernels surface only when a result is read.
        (square @ square).sum().item()
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        return f"GPU {gpu} does not work with torch {torch.__version__}: {cause}."
    return None
