"""Works out one benchmark's state from the journal and today's traffic."""

from datetime import datetime, timedelta

from switchgate.schemas.governance.benchmark import AlignmentCheck, Version
from switchgate.schemas.governance.drift import DriftCheck, Qualification, Reanchoring
from switchgate.schemas.governance.state import BenchmarkState
from switchgate.schemas.policy import Policy
from switchgate.store.governance.benchmarks import purged_versions
from switchgate.store.governance.journal import Journal
from switchgate.tasks.governance.benchmark.alignment import Traffic, alignment_of
from switchgate.tasks.governance.benchmark.cycles import cycle_scores, run_scores
from switchgate.tasks.governance.drift.check import drift_due
from switchgate.tasks.governance.drift.reanchoring import suspended_dimensions
from switchgate.tasks.governance.staleness.transition import jumps_of, transition_of
from switchgate.tasks.governance.staleness.triggers import last_review, review_due, triggers_of


def benchmark_state(
    journal: Journal, name: str, traffic: Traffic, policy: Policy, at: datetime
) -> BenchmarkState:
    versions, scores = journal.on(name, Version), cycle_scores(journal, name)
    current, jumps = versions[-1], jumps_of(versions, scores)
    alignment = alignment_of(current, traffic, policy)
    checks = [one for one in journal.on(name, AlignmentCheck) if one.version == current.version]
    wording = current.rubric.wording_file
    tried = [one for one in journal.on(name, Qualification) if one.rubric_file == wording]
    review, gaps = last_review(journal, name), [one for one in alignment if one.blocking]
    return BenchmarkState(
        name=name,
        versions=versions,
        purged=purged_versions(journal, name),
        alignment=alignment,
        last_alignment=checks[-1] if checks else None,
        alignment_due=checks[-1].at + timedelta(policy.alignment_days) if checks else current.at,
        scores=scores,
        runs=list(run_scores(journal, name)),
        jumps=jumps,
        transition=transition_of(versions, jumps, policy),
        drift_checks=journal.on(name, DriftCheck),
        drift_due=drift_due(journal, name, policy),
        suspended=suspended_dimensions(journal, name),
        reanchorings=journal.on(name, Reanchoring),
        qualification=tried[-1] if tried else None,
        last_review=review,
        review_due=review_due(review, policy),
        triggers=list(triggers_of(journal, name, gaps, policy, at)),
    )


def as_of_version(
    state: BenchmarkState, version: Version, traffic: Traffic, policy: Policy
) -> BenchmarkState:
    """With an older version set against today's traffic, as if it were the newest."""
    alignment = alignment_of(version, traffic, policy)
    return state.model_copy(
        update={"versions": state.versions[: version.version], "alignment": alignment}
    )
