"""A result in words, written once for the terminal and for every report."""

from collections.abc import Iterator, Mapping, Sequence

from switchgate.schemas.decision import CandidateDecision, EarlierRun, PairCounts, RungOutcome
from switchgate.schemas.notice import Notice
from switchgate.schemas.result import RunResult, Spend
from switchgate.schemas.review import Agreement, Reviews
from switchgate.schemas.route import Rung
from switchgate.schemas.sample import SampleSizes
from switchgate.schemas.snapshot import NOTABLE_UNCOVERED, Coverage
from switchgate.schemas.wording import counted, dollars, first_few, percent

SIMULATED = "The models are simulated. This says nothing about any real one."
PILOT = "This is a pilot: the control against itself, to choose margins. It permits no switch."
TOOLS = (
    "The sampled steps in which each tool was called, by which side called it. Another tool or "
    "other arguments need not be a loss, so the last column counts the steps that were."
)
VERIFIED = {
    "switch": "Switch: {} still meets the contract against {}",
    "hold": "Hold: {} no longer meets the contract against {}",
    "inconclusive": "Inconclusive: this Run does not settle whether {} still matches {}",
}
LADDER = (
    "Each rung moves what the one before it does, and more. A confirmation tests them in turn on "
    "records that the search never saw, and stops at the first that does not pass."
)


def headline(result: RunResult) -> str:
    leader, control = result.leader, result.control
    if result.pilot:
        return f"Pilot: {control} against itself"
    if result.verifies:
        return VERIFIED[leader.verdict].format(f"{leader.title} in production", control)
    if leader.route and leader.route.kept:
        control += f" on {percent(leader.route.share)} of the traffic" * (leader.verdict != "hold")
    if leader.verdict == "switch":
        return f"Switch{', as a repeat' * leader.repeat}: {leader.title} may replace {control}"
    if leader.verdict == "inconclusive" and leader.evidence.failed_check:
        return f"Inconclusive: the judges failed their check, so {leader.title} was not tested"
    if leader.verdict == "inconclusive":
        return (
            f"Inconclusive: this Run does not settle whether {leader.title} may replace {control}"
        )
    held = f"{leader.title} may not" if len(result.candidates) == 1 else "no candidate may"
    return f"Hold: {held} replace {control}"


def verdict(candidate: CandidateDecision) -> str:
    """A pilot's verdict is always inconclusive, which would read as a finding."""
    return "pilot" if candidate.pilot else candidate.verdict


def disclaimers(result: RunResult) -> list[str]:
    verifies = (
        f"This verifies Run {result.verifies}: the answers that production logged, against fresh "
        f"ones from {result.control}."
    )
    said = {SIMULATED: result.simulated, PILOT: result.pilot, verifies: result.verifies}
    return [text for text, applies in said.items() if applies]


def choice(result: RunResult) -> str | None:
    """Why one of several candidates is put forward."""
    if not result.best or len(result.candidates) == 1 or result.ladder:
        return None
    passing = sum(one.verdict == "switch" for one in result.candidates)
    rank = "the only one that may switch"
    if passing > 1:
        ground = "savings" if result.leader.cost else "loss"
        repeats = any(one.verdict == "switch" and one.repeat for one in result.candidates)
        ground += ", with repeats last" * repeats
        rank = f"the best of the {passing} that may switch, by {ground}"
    return f"Of {len(result.candidates)} candidates, {result.best} is {rank}."


def approvals(result: RunResult, candidate: str, *, with_notes: bool = True) -> str:
    own = (one for one in result.approvals if one.candidate == candidate)
    return " ".join(one.in_words(with_note=with_notes) for one in own)


def route(candidate: CandidateDecision) -> str | None:
    if not (tested := candidate.route):
        return None
    return (
        f"It sends {tested.in_words()}. That moves {percent(tested.share)} of the traffic and "
        f"{percent(tested.cost_share)} of the cost. Loss is that of the moved traffic, and savings "
        "are a share of the whole cost."
    )


def ladder_rows(rungs: Sequence[Rung]) -> list[list[str]]:
    """The first holds the headings."""
    rows = [
        {"Rung": one.name, "Adds": first_few(one.adds, 8), "Moves": percent(one.share)}
        | {"Expected loss": percent(one.expected_loss)}
        | (
            _as_tested(one)
            if isinstance(one, RungOutcome)
            else {"Expected savings": percent(one.expected_savings)}
        )
        for one in rungs
    ]
    return [[*rows[0]], *([*row.values()] for row in rows)]


def _as_tested(rung: RungOutcome) -> dict[str, str]:
    return {
        "Loss at most": percent(rung.loss.upper if rung.loss else None),
        "Saves at least": percent(rung.savings.lower if rung.savings else None),
        "Verdict": rung.verdict or "not tested",
    }


def run_notices(result: RunResult) -> list[Notice]:
    return [*result.production_findings, *result.review_findings, *result.warnings]


def candidate_notices(candidate: CandidateDecision) -> list[Notice]:
    if not candidate.earlier_runs:
        return candidate.notices
    earlier = "; ".join(map(_earlier_run, candidate.earlier_runs))
    said = f"{'A repeat. ' if candidate.repeat else ''}Earlier Runs of these two models: {earlier}."
    return [Notice(code="earlier_runs", message=said), *candidate.notices]


def _earlier_run(run: EarlierRun) -> str:
    outcome = "its panel failed its check" if run.failed_check else run.verdict
    facts = [outcome, counted(run.sample_size, "prompt"), *["carried on here"] * run.extended]
    facts += ["of the same search"] * (run.same_search and not run.extended)
    since = [f"since then {' and '.join(run.differences)}"] if run.differences else []
    return f"{run.run_id} ({', '.join([*facts, *since])})"


def sample(sizes: SampleSizes) -> str:
    if not sizes.cap:
        return counted(sizes.size, sizes.noun)
    most = f"at most {counted(sizes.cap, sizes.noun)}"
    return f"{sizes.size:,} of {most}" if sizes.size < sizes.cap else most


def coverage(result: RunResult) -> str:
    if used := result.sample.benchmark:
        return (
            f"This scores the benchmark {used} in the cycle {used.cycle}. It speaks for those "
            f"{counted(result.sample.size, 'example')}, not for the traffic."
        )
    covered = result.coverage
    said = (
        f"This speaks for {percent(covered.share)} of the logged traffic: the "
        f"{covered.drawable:,} of {counted(covered.records, 'record')} that are in scope "
        f"and {'replayable' if covered.drawable == covered.replayable else 'could be drawn'}."
    )
    return " ".join([said, *left_out(covered)])


def left_out(covered: Coverage) -> Iterator[str]:
    if covered.without_truth:
        yield f"It sets aside {counted(covered.without_truth, 'record')} without a known answer."
    if covered.excluded:
        yield f"It leaves out the excluded categories: {_by_category(covered.excluded)}."
    if sum(covered.unreplayable.values()) > NOTABLE_UNCOVERED * covered.in_scope:
        yield f"These records cannot be replayed: {_by_category(covered.unreplayable)}."


def _by_category(records: Mapping[str, int]) -> str:
    largest = sorted(records, key=lambda id_: -records[id_])
    return first_few([f"{records[id_]:,} in {id_}" for id_ in largest], 10)


def outcomes(pairs: PairCounts, disputed: int = 0, noun: str = "pair") -> str:
    """Disputed pairs are among the unresolved, and are told apart from those that a fault left."""
    apart = f"{disputed:,} disputed, " if disputed else ""
    return (
        f"{counted(pairs.total, noun)}: {pairs.loss:,} lost, {pairs.level:,} level, "
        f"{pairs.win:,} won, {apart}{pairs.unresolved - disputed:,} unresolved"
    )


def unit(candidate: CandidateDecision) -> str:
    return "task" if candidate.steps else "pair"


def tool_rows(candidate: CandidateDecision) -> list[list[str]]:
    """The first holds the headings."""
    columns = {
        "Both, alike": "alike",
        "Other arguments": "other_arguments",
        "Control alone": "control_alone",
        "Candidate alone": "candidate_alone",
        "Lost": "lost",
    }
    rows = (
        [one.tool, *(f"{getattr(one, key):,}" for key in columns.values())]
        for one in candidate.tools
    )
    return [["Tool", *columns], *rows]


def evidence(candidate: CandidateDecision) -> str:
    is_net = candidate.gates.failures and not candidate.evidence.failed_check
    gross = f" (gross loss {percent(candidate.gross_loss)})" if is_net else ""
    size = candidate.evidence.effective_size
    separate = "tasks" if candidate.steps else "prompts"
    worth = f", and worth {size:.0f} independent {separate}" * (size < 0.9 * candidate.pairs.total)
    pairs = outcomes(candidate.pairs, candidate.disputed, unit(candidate))
    steps = f" They have {outcomes(candidate.steps, noun='step')}." if candidate.steps else ""
    return f"{pairs}{gross}.{steps} The evidence is {candidate.evidence.strength}{worth}."


def money(candidate: CandidateDecision) -> str | None:
    if not (cost := candidate.cost):
        return None
    effect = "save" if cost.monthly_savings_usd >= 0 else "cost a further"
    estimated = " (estimated)" if cost.estimated else ""
    calls = cost.monthly_calls
    part = f", on the {counted(calls, 'call')} that this speaks for" if calls else ""
    return f"It would {effect} {dollars(abs(cost.monthly_savings_usd))} a month{estimated}{part}."


def recall(candidate: CandidateDecision) -> str | None:
    """Beside a switch, how much it rests on the judges."""
    if (least := candidate.break_even_recall) is None:
        return None
    said = (
        f"Its break-even recall is {percent(least)}: the switch stands if the judges notice that "
    )
    said += "share of the true losses"
    assumed = candidate.judge_recall or 1
    return f"{said}, and its bounds assume {percent(assumed)}." if assumed < 1 else f"{said}."


def reviews(result: RunResult) -> str | None:
    if not isinstance(found := result.reviews, Reviews):
        return None
    return (
        f"The panel agreed with {counted(len(found.reviewers), 'blind reviewer')} "
        f"{percent(found.agreement)} of the time ({interval(found)}, kappa {kappa(found)}), "
        f"over {counted(found.count, 'review')}."
    )


def served(result: RunResult) -> str | None:
    named = [f"{name} as {' and '.join(ids)}" for name, ids in result.served.items()]
    return f"The replies name {', '.join(named)}." if named else None


def spend(spent: Spend) -> str:
    said = f"Spent {dollars(spent.usd)} on {counted(spent.calls, 'call')}"
    said += f", under a ceiling of {dollars(spent.ceilings[-1].usd)}."
    if spent.kept_usd:
        said += f" That counts {dollars(spent.kept_usd)} for calls that may have been billed."
    return said


def interval(agreement: Agreement) -> str:
    return f"{percent(agreement.lower)} to {percent(agreement.upper)}"


def kappa(agreement: Agreement) -> str:
    return "n/a" if agreement.kappa is None else f"{agreement.kappa:z.2f}"


def duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"
