"""The formats that a project can be exported in."""

from enum import StrEnum

EXPORTS = "exports"
"""The folder in a project that the window exports into by default."""


class Format(StrEnum):
    XML = "xml"
    CSV = "csv"
    EAF = "eaf"
    BORIS = "boris"
    LABEL_STUDIO = "label-studio"
    ACTIVITYNET = "activitynet"
    CLIPS = "clips"
    CURVES = "curves"
    REPORT = "report"
    SUBMISSION = "submission"
