"""The names that an extension is made of. Importing them is quick, and starts nothing."""

from switchgate.schemas.extension import (
    ExclusionRule,
    Extension,
    LogFormat,
    ModelHost,
    ReportSection,
)
from switchgate.schemas.notice import Finding
from switchgate.terms.share import ShareTerm

__all__ = [
    "ExclusionRule",
    "Extension",
    "Finding",
    "LogFormat",
    "ModelHost",
    "ReportSection",
    "ShareTerm",
]
