"""What a reader should know before a Run, and again beside its verdict. None of it refuses."""

from collections.abc import Iterator

import polars as pl

from switchgate.schemas.notice import Notice
from switchgate.schemas.wording import counted
from switchgate.tasks.budget.gates.observed import other_models
from switchgate.tasks.budget.governance_warnings import (
    benchmark_warnings,
    judge_standing,
    suite_warnings,
)
from switchgate.tasks.budget.log_warnings import (
    dated_sample,
    failed_pulls,
    partial_requests,
    unread_lines,
)
from switchgate.tasks.budget.model_warnings import (
    control_vendor,
    cut_prompts,
    other_server,
    related_judges,
)
from switchgate.tasks.budget.proposal import Proposal


def standing_warnings(proposal: Proposal) -> list[Notice]:
    """Those that stay true of the Run, and are frozen with it."""
    of_logs = (
        unread_lines,
        failed_pulls,
        dated_sample,
        partial_requests,
        _other_models,
        _assumed_model,
    )
    of_models = (control_vendor, related_judges, other_server, cut_prompts)
    of_governance = (judge_standing, suite_warnings, benchmark_warnings)
    checks = (*of_logs, *of_models, *of_governance, _set_aside, _single_steps)
    return [notice for check in checks for notice in check(proposal)]


def _other_models(proposal: Proposal) -> Iterator[Notice]:
    others = {name: count for name, count in other_models(proposal).items() if name}
    if others and proposal.snapshot.control_mode == "replayed":
        yield Notice(
            code="other_model",
            message=f"{sum(others.values()):,} of {proposal.records.height:,} records in scope "
            f'name another model than the control, "{proposal.snapshot.control.entry.model}": most '
            f'name "{next(iter(others))}". The verdict compares with the control only.',
        )


def _assumed_model(proposal: Proposal) -> Iterator[Notice]:
    assumed = proposal.monitor.traffic.assume_model
    unnamed = pl.col("served_model").is_null() & pl.col("requested_model").is_null()
    if assumed and (count := proposal.records.filter(unnamed).height):
        yield Notice(
            code="assumed_model",
            message=f"{count:,} of {proposal.records.height:,} records in scope name no model. "
            f'That "{assumed}" served them is stated in the Monitor file, not in the log.',
        )


def _set_aside(proposal: Proposal) -> Iterator[Notice]:
    for reason, count in proposal.snapshot.sample.set_aside.items():
        yield Notice(
            code="set_aside",
            message=f"{counted(count, 'drawn record')} set aside, as each {reason}. The verdict "
            "does not speak for such traffic.",
        )


def _single_steps(proposal: Proposal) -> Iterator[Notice]:
    with_tools = sum(
        bool(one.tools or one.settings.get("functions")) for _, one in proposal.prompts
    )
    if with_tools:
        yield Notice(
            code="single_steps",
            message=f"{with_tools} of {len(proposal.prompts)} prompts offer tools. Tools are never "
            "executed, so the Run compares single next steps, not whole tasks.",
        )
