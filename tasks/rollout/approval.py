"""Which switch may be approved, and the acts of approving it and of taking that back."""

from pathlib import Path
from typing import get_args

from switchgate.schemas.audit import SINCE
from switchgate.schemas.decision import CandidateDecision
from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.review import MAX_NOTE
from switchgate.schemas.signoff import SignedAct, Signoff, in_force, signer
from switchgate.schemas.tables import now
from switchgate.schemas.watch import VERIFY_HELD, WatchCode
from switchgate.store.audits import latest_audit
from switchgate.store.corpus import open_corpus
from switchgate.store.history import later_answer
from switchgate.store.home import Home
from switchgate.store.runs import Run
from switchgate.store.signoffs import add_signoff, signoffs_of
from switchgate.tasks.report.result import completed_result


def switch_of(run: Run, name: str | None = None) -> CandidateDecision:
    """The candidate of this name, or else the approved one, or else the best. It has a switch."""
    result, snapshot = completed_result(run), run.snapshot()
    if snapshot.verifies:
        raise InputError(f"Run {run.id} is a verification. Name its Run, {snapshot.verifies}.")
    if not snapshot.can_switch:
        kind = "is a pilot" if snapshot.pilot else "scores a benchmark"
        raise InputError(f"Run {run.id} {kind}, which permits no switch. Name a Run on traffic.")
    approved = [one.candidate for one in in_force(result.approvals)]
    by_name = {one.name: one for one in result.candidates}
    name = name or (approved[-1] if approved else result.leader.name)
    if name not in by_name:
        raise InputError(f'Run {run.id} has no verdict on "{name}". {suggest(name, by_name)}')
    if (verdict := by_name[name].verdict) != "switch":
        raise InputError(
            f"The verdict of Run {run.id} on {name} is {verdict}, and only a switch may go to "
            f"production. See `switchgate show {run.id}`."
        )
    return by_name[name]


def why_superseded(run: Run, candidate: str) -> str | None:
    snapshot = run.snapshot()
    if later := later_answer(run, candidate):
        return f"Run {later.id} has since decided on the same model, or on another control."
    if Path(snapshot.monitor_file).is_file():
        monitor, tested = load_monitor(snapshot.monitor_file), snapshot.control
        control = monitor.entry(monitor.run.control).model
        if monitor.name == snapshot.monitor and control not in tested.ids:
            return f'Its control was "{tested.entry.model}", and the Monitor\'s is now "{control}".'
    return None


def approval_of(run: Run, candidate: str) -> Signoff | None:
    standing = in_force(signoffs_of(run.home, run.row().monitor, run.id))
    return next((one for one in standing if one.candidate == candidate), None)


def approve_switch(
    run: Run, name: str | None, by: str, note: str, *, accept_repeat: bool, announced: bool
) -> Signoff:
    earlier, switch = signoffs_of(run.home, run.row().monitor, run.id), switch_of(run, name)
    if given := approval_of(run, switch.name):
        raise InputError(f"{switch.name} has its approval. {given.in_words(with_note=False)}")
    if cause := why_superseded(run, switch.name):
        raise InputError(
            f"The verdict of Run {run.id} is superseded. {cause} Approve the newest verdict, or "
            "start a new Run."
        )
    if switch.repeat and not accept_repeat:
        raise InputError(
            f"The switch of Run {run.id} is a repeat: an earlier Run asked the same question. "
            "Compare the two, and then approve it with --accept-repeat."
        )
    draft = _drafted(run, switch.name, "approved", by, note, announced=announced)
    return add_signoff(run.home, draft, len(earlier))


def withdraw_approval(
    run: Run, name: str | None, by: str, note: str, *, announced: bool
) -> Signoff:
    earlier, switch = signoffs_of(run.home, run.row().monitor, run.id), switch_of(run, name)
    if not approval_of(run, switch.name):
        raise InputError(f"{switch.name} has no approval in Run {run.id} to withdraw.")
    draft = _drafted(run, switch.name, "withdrawn", by, note, announced=announced)
    return add_signoff(run.home, draft, len(earlier))


def acknowledge_finding(
    home: Home, monitor_name: str, code: str, by: str, note: str, announced: bool
) -> Signoff:
    audit, codes = latest_audit(home, monitor_name), (*get_args(WatchCode), VERIFY_HELD)
    findings = audit.findings if audit else []
    standing = [one.code for one in findings if one.code in codes or SINCE in one.figures]
    if not audit or code not in standing:
        raise InputError(
            f'The last audit has no finding "{code}" that can be acknowledged. '
            f"It has {', '.join(standing) or 'none to acknowledge'}."
        )
    if code not in codes or not audit.watch:
        draft = _signed(monitor_name, "acknowledged", by, note, announced=announced)
        return add_signoff(home, draft.model_copy(update={"finding": code}), 0)
    run = Run(home, audit.watch.run_id)
    draft = _drafted(run, audit.watch.candidate, "acknowledged", by, note, announced=announced)
    earlier = signoffs_of(home, monitor_name, run.id)
    return add_signoff(home, draft.model_copy(update={"finding": code}), len(earlier))


def _drafted(
    run: Run, candidate: str, act: SignedAct, by: str, note: str, *, announced: bool
) -> Signoff:
    monitor = run.row().monitor
    logged_until = open_corpus(run.home, monitor).logged_until(now())
    about = {"run_id": run.id, "candidate": candidate, "logged_until": logged_until}
    return _signed(monitor, act, by, note, announced=announced).model_copy(update=about)


def _signed(monitor: str, act: SignedAct, by: str, note: str, *, announced: bool) -> Signoff:
    if len(note) > MAX_NOTE:
        raise InputError(f"--note takes {MAX_NOTE:,} characters at most.")
    return Signoff(
        monitor=monitor,
        run_id="",
        candidate="",
        act=act,
        by=signer(by),
        at=now(),
        note=note.strip().encode(errors="replace").decode(),
        announced=announced,
    )
