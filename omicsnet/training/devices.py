"""Which hardware trains."""

from typing import Literal

import torch

from omicsnet.errors import InputError
from omicsnet.settings.trainer import TrainerSettings


def choose_accelerator(settings: TrainerSettings) -> Literal["cpu", "cuda"]:
    """Return where networks train, or refuse a request for GPUs that are not there."""
    if settings.accelerator == "cpu":
        return "cpu"
    found = torch.cuda.device_count()
    if found >= settings.devices:
        return "cuda"
    if found == 0 and settings.accelerator == "auto":
        return "cpu"
    remedy = f"Set trainer.devices={found}" if found else "Install a CUDA build and its driver"
    raise InputError(
        f"The trainer settings ask for {settings.devices} GPU(s), but torch {torch.__version__} "
        f"finds {found}. {remedy}, or use trainer=cpu."
    )
