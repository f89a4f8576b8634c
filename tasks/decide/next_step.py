"""What to do after a verdict; above all, what would settle an inconclusive one."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import CHECK_MUST_CATCH, CHECK_PAIRS, EarlierRun, FollowUp
from switchgate.schemas.rows import Basis, Pair, PairFigures, PanelCheck
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import counted, dollars, first_few, percent
from switchgate.stats.gates import Criterion, RateCriterion
from switchgate.stats.power import Design
from switchgate.store.history import is_repeat, latest_pilot
from switchgate.tasks.decide.findings import Findings, count_pairs
from switchgate.tasks.decide.follow_up import CAPS, Rerun, follow_up

FIXES = {
    "panel_check": "Put more capable judges in the pool and freeze it, unless the control's own "
    "answers are at fault.",
    "output_cap": "Raise max_output_tokens for the model whose answers were cut.",
    "no_control": "Find out why the control fails these prompts, or use observed control.",
    "too_long": "Seat judges with a larger context window, or correct their context_tokens.",
    "judges": "Read the judges' replies in the report, and replace the judge that is failing or "
    "undecided.",
    "disputed": "Read the disputed pairs in the report. If they are no losses, tell the judges so "
    "in a rubric_file, or replace the judge that sees a loss in them.",
}
GET_VERDICTS = (
    "Seat judges that reply with the JSON object that they are asked for. Where their replies were "
    "capped, raise their max_output_tokens."
)
RUN_TWICE_THE_SIZE = "Then run at least twice as many prompts, so that it is no repeat."
TOO_CLOSE = (
    "It is too close to the margin: if the rates seen are the true ones, no Run of up to "
    f"{CAPS[-1]:,} prompts is likely to settle it. Keep the control, or try another candidate; "
    "a larger sample helps only if this one was unlucky."
)
# Wins about equal losses when there are this many, and this share of the losses.
FEWEST_WINS, WINS_TO_LOSSES = 2, 0.4
# A search is advised where so many pairs, and so much traffic, are in categories that lose little.
FEWEST_SOUND, LEAST_SOUND_SHARE = 10, 0.2

Step = tuple[str, FollowUp | None]


def next_step(findings: Findings, rerun: Rerun, earlier: Sequence[EarlierRun]) -> Step:
    snapshot, name = findings.snapshot, findings.candidate.name
    if snapshot.verifies:
        return _after_verification(findings), None
    if findings.verdict == "switch" and is_repeat(earlier, snapshot.sample.requested):
        return "Before you move any traffic, compare this with the Runs that it repeats.", None
    if findings.verdict == "switch":
        return f"{_move(findings)}, with the output cap that was tested.", None
    is_held = findings.verdict == "hold"
    if not is_held and (remedy := next(_remedies(findings), None)):
        return remedy, None
    if changes := _for_net(findings):
        return _advise_net(findings, replace(rerun, settled={*rerun.settled} - {name}), changes)
    step, offer = f"Keep {snapshot.control.name}.", None
    if not is_held:
        step, offer = follow_up(findings, rerun, earlier, {}) or (_why_none(findings), None)
    said = [_advise_pilot(findings), step]
    if is_held:
        said = [step, _advise_search(findings) or _advise_pilot(findings)]
    return " ".join(filter(None, said)), offer


def _after_verification(findings: Findings) -> str:
    snapshot = findings.snapshot
    if findings.verdict == "switch":
        return f"Keep {findings.candidate.title} in production."
    if findings.verdict == "hold":
        way_back = snapshot.rollout_command(str(snapshot.verifies), 0)
        return f"Move the traffic back to {snapshot.control.name}: `{way_back}` prints how."
    larger = snapshot.command(2 * snapshot.sample.requested, {}, snapshot.sample.seed)
    return next(_remedies(findings), f"A larger sample may settle it: `{larger}`.")


def _move(findings: Findings) -> str:
    if findings.candidate.is_lone:
        return f"Move the traffic in scope to {findings.candidate.name}"
    return f"Send {findings.candidate.in_words()}"


def _advise_search(findings: Findings) -> str | None:
    """Where a hold's losses lie in some categories, the others may still be able to move."""
    snapshot, by_category = findings.snapshot, defaultdict(list)
    for unit in findings.units:
        by_category[unit.category].append(unit)
    failed = (
        term.criteria(snapshot.contract).get(one) for term, one, _ in findings.gates_with("fail")
    )
    can_search = snapshot.is_routable and not snapshot.ladder
    if not can_search or not all(isinstance(one, RateCriterion) for one in failed):
        return None
    lossy = [id_ for id_, pairs in sorted(by_category.items()) if _loses(pairs, snapshot.contract)]
    sound = [pair for id_ in by_category.keys() - set(lossy) for pair in by_category[id_]]
    if not lossy or len(sound) < FEWEST_SOUND or findings.share_of(sound) < LEAST_SOUND_SHARE:
        return None
    command = shlex.join(["switchgate", "search", snapshot.monitor_file, "--confirm"])
    return (
        f"The losses lie mostly in {first_few(lossy)}, so the other "
        f"{percent(findings.share_of(sound))} of its traffic may be able to move. "
        f"`{command}` looks for such a route, and tests it."
    )


def _loses(pairs: list[PairFigures], contract: Contract) -> bool:
    counts = count_pairs(pairs)
    lost = counts.loss + counts.unresolved - (contract.measure == "net") * counts.win
    return lost > contract.allowed_loss * counts.total


def _for_net(findings: Findings) -> dict[str, str]:
    """The keys to change where the control's own noise is what stands in the way of a switch."""
    contract = findings.snapshot.contract
    blocking = findings.gates_with("fail") or findings.gates_with("uncertain")
    noisy = [_is_noise(findings, term.criteria(contract).get(one)) for term, one, _ in blocking]
    if not findings.snapshot.can_switch or not (all if findings.verdict == "hold" else any)(noisy):
        return {}
    keys = ["measure", "critical_measure"] if contract.critical else ["measure"]
    return {key: "net" for key in keys if getattr(contract, key) == "gross"}


def _is_noise(findings: Findings, criterion: Criterion | None) -> bool:
    """Whether a gate on gross loss has about as many wins, and would not fail as a net one."""
    if not isinstance(criterion, RateCriterion) or not criterion.is_judged or criterion.is_net:
        return False
    tallies = findings.observed.tallies_of(criterion.category)
    outcomes = Counter(pair.outcome for tally in tallies for pair in tally.figures)
    as_net = findings.observed.gate(criterion._replace(is_net=True))
    has_wins = outcomes["win"] >= max(FEWEST_WINS, WINS_TO_LOSSES * outcomes["loss"])
    return has_wins and as_net is not None and as_net.status != "fail"


def _advise_net(findings: Findings, rerun: Rerun, changes: dict[str, str]) -> Step:
    pairs, control = count_pairs(findings.pairs), findings.snapshot.control.name
    keys = " and ".join(f'{key} = "{value}"' for key, value in changes.items())
    keep = f"Keep {control} for now. " * (findings.verdict == "hold")
    said = (
        f"{keep}{findings.candidate.name} won {counted(pairs.win, 'pair')} and lost "
        f"{pairs.loss:,}, so {control} would probably lose to itself in the same way, and gross "
        f"loss can hold even an equal model. To count wins against losses, set {keys} under "
        "[contract]."
    )
    step, offer = follow_up(findings, rerun, [], changes) or (_pilot_command(findings), None)
    return f"{said} {step}", offer


def _advise_pilot(findings: Findings) -> str | None:
    """An answer that merely differs never wins, so only a pilot can tell noise from a loss."""
    snapshot = findings.snapshot
    blocking = findings.gates_with("fail") or findings.gates_with("uncertain")
    criteria = [term.criteria(snapshot.contract).get(subject) for term, subject, _ in blocking]
    on_losses = any(isinstance(one, RateCriterion) and one.is_judged for one in criteria)
    differs = on_losses and any(pair.basis == "differs" for pair in findings.pairs)
    is_worth_it = differs and snapshot.can_switch and not snapshot.ladder
    if not is_worth_it or latest_pilot(findings.run.home, snapshot):
        return None
    return f"Part of this loss may be the control's own noise. {_pilot_command(findings)}"


def _pilot_command(findings: Findings) -> str:
    command = shlex.join(["switchgate", "pilot", findings.snapshot.monitor_file])
    return f"`{command}` measures how often the control loses to itself."


def _why_none(findings: Findings) -> str:
    """No larger Run would settle it."""
    disputed = sum(pair.basis == "disputed" for pair in findings.pairs)
    if disputed > sum(pair.outcome == "loss" for pair in findings.pairs):
        return (
            f"The judges disagree on {counted(disputed, 'pair')}, and while they disagree so often "
            f"no larger Run is likely to settle it. {FIXES['disputed']} {RUN_TWICE_THE_SIZE}"
        )
    if (recall := findings.observed.recall) < 1 and findings.rates.judged:
        return (
            f"{TOO_CLOSE} Each loss counts {1 / recall:.2f} times here, for those that the judges "
            "miss, so judges with a higher recall would also help."
        )
    return TOO_CLOSE


def _remedies(findings: Findings) -> Iterator[str]:
    """What keeps it inconclusive that a larger sample would not cure, the most pressing first."""
    if findings.failed_check:
        yield f"{fix_unresolved(findings)} {_run_again(findings.snapshot)}"
    yield from _of_terms(findings, sampled=False)
    if findings.snapshot.sample.benchmark:
        fresh = shlex.join(["switchgate", "run", findings.snapshot.monitor_file])
        yield f"For a verdict on a switch, run on a fresh sample: `{fresh}`."
    still_open = findings.gates_with("uncertain")
    if any(term.awaits_unresolved(subject, findings.observed) for term, subject, _ in still_open):
        yield f"{fix_unresolved(findings)} {RUN_TWICE_THE_SIZE}"
    yield from _of_terms(findings, sampled=True)


def _run_again(snapshot: Snapshot) -> str:
    sample = snapshot.sample
    command = snapshot.command(sample.requested, Design.of(snapshot).raised_reserves, sample.seed)
    # Release 0.1.0 kept only the cautious estimate.
    price = (
        f"about {dollars(snapshot.expected_usd)}"
        if snapshot.expected_usd
        else f"at most {dollars(snapshot.cautious_usd)}"
    )
    return f"Then run `{command}`. At the prices of these judges, that would cost {price}."


def _of_terms(findings: Findings, *, sampled: bool) -> Iterator[str]:
    for term, _, gate in findings.gates_with("uncertain"):
        if term.is_sampled == sampled and (remedy := term.remedy(gate, findings.observed)):
            yield remedy


def fix_unresolved(findings: Findings) -> str:
    if findings.failed_check:
        return _fix_check(findings, findings.failed_check)
    # Disputed pairs are named only where no fault left any unresolved.
    unresolved = unresolved_causes(findings.pairs)
    unresolved = unresolved - Counter({"disputed": unresolved["disputed"]}) or unresolved
    fix = FIXES[unresolved.most_common(1)[0][0]]
    return f"Deal with the {counted(unresolved.total(), 'unresolved pair')} first. {fix}"


def _fix_check(findings: Findings, check: PanelCheck) -> str:
    """Where the control gave too few answers to check the judges on, they are not at fault."""
    if check.pairs < CHECK_MUST_CATCH:
        endings = Counter(one.ending for one in findings.control_replays.values())
        causes = {"capped": "output_cap", "failed": "no_control"}
        commonest = max(endings, key=endings.__getitem__, default="")
        return FIXES[causes.get(commonest, "too_long")]
    if findings.unread_in_check.total() >= CHECK_PAIRS:
        return GET_VERDICTS
    return fix_weak_panel(findings.snapshot.contract)


def fix_weak_panel(contract: Contract) -> str:
    """Better judges, or the way to do without them."""
    without = 'For labels or fields, set compare = "exact" or "json".'
    if contract.compare != "judges":
        without = 'To do without judges, give the fields that have the rule "judge" another rule.'
    return f"{FIXES['panel_check']} {without}"


def unresolved_causes(pairs: Iterable[Pair]) -> Counter[Basis]:
    return Counter(pair.basis for pair in pairs if pair.outcome == "unresolved")
