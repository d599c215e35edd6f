"""Checks of the installation, each with its fix."""

from ttstroke_core.progress import SILENT, Progress


def device_in_use(*, progress: Progress = SILENT) -> tuple[str, str | None]:
    """The device's name, and what to do if there is a GPU that cannot be used."""
    from ttstroke_core.ml.device import choose_device, describe, unused_gpu

    return describe(choose_device()), unused_gpu()
