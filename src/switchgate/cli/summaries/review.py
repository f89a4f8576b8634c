"""The reviewers' agreement with the panel, in the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from switchgate.cli.summaries.plan import notices_summary
from switchgate.cli.terminal import line
from switchgate.schemas.result import RunResult
from switchgate.tasks.report import sentences


def agreement_summary(result: RunResult) -> Iterator[RenderableType]:

    yield line(sentences.reviews(result) or "No pair has been reviewed yet.")
    yield from notices_summary(result.review_findings)
    yield line(f"Report: {result.report}")
