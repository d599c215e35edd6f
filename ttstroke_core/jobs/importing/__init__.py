"""Bringing videos and other tools' labels into a project."""

from collections.abc import Sequence
from pathlib import Path

from ttstroke_core.jobs.importing.choices import Choices, Kind
from ttstroke_core.jobs.importing.delivery import gather
from ttstroke_core.jobs.importing.plan import Plan
from ttstroke_core.jobs.importing.planner import make_plan
from ttstroke_core.progress import SILENT, Progress
from ttstroke_core.storage.project import Project

__all__ = ["Choices", "Kind", "Plan", "gather", "import_paths", "make_plan", "reopen"]


def import_paths(
    project: Project,
    paths: Sequence[Path],
    choices: Choices | None = None,
    *,
    dry_run: bool = False,
    progress: Progress = SILENT,
) -> Plan:
    """Import and save. What could not be used is in the plan's `problems`, and the rest is in."""
    choices = choices or Choices()
    plan = make_plan(project, gather(project, paths, choices, progress), choices)
    if not dry_run:
        plan.change.apply(project)
        project.save()
    return plan


def reopen(project: Project, paths: Sequence[Path], *, progress: Progress) -> None:
    """Publish deliveries of what is new in these paths: perhaps a first video, and then all of it."""
    progress.publish(gather(project, paths, Choices(reopening=True), progress))
