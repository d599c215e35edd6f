"""A generated practice video, and a partly labelled project around it."""

from ttstroke_core.demo.project import create_demo
from ttstroke_core.demo.video import write_practice_video

__all__ = ["create_demo", "write_practice_video"]
