"""One page for whoever signs. It uses no word that needs the glossary, and quotes no traffic."""

from collections.abc import Iterator
from dataclasses import dataclass

from upath import UPath

from switchgate.personal.masking import for_reports
from switchgate.schemas.decision import CandidateDecision
from switchgate.schemas.errors import InputError
from switchgate.schemas.result import RunResult
from switchgate.schemas.review import Reviews
from switchgate.schemas.signoff import in_force
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.watch import IN_PRODUCTION
from switchgate.schemas.wording import counted, dollars, first_few, percent
from switchgate.store.files import whole_file
from switchgate.store.runs import Run
from switchgate.tasks.report import sentences
from switchgate.tasks.report.markup import html_templates
from switchgate.tasks.report.result import completed_result
from switchgate.terms.verdict import readings_of

ANSWERS = {
    "switch": ("Yes", "It met every condition that was set before the test."),
    "hold": ("No", "It failed a condition that was set before the test."),
    "inconclusive": ("Not yet known", "The test could not settle it. Keep what serves today."),
}
RESULTS = {"pass": "Met", "fail": "Not met", "uncertain": "Not settled"}
CHANGES = {"model": "model", "system_prompt": "instructions", "parameters": "settings"}
# The notices that a signer must know of, in plain words. The report has them all.
RISKS = {
    "model_shutdown": "One of the models is being retired. The full report gives the date.",
    "model_rerouted": "Its maker is replacing one of the models. The full report gives the date.",
    "price_change": "A price is about to change, and the saving will change with it.",
    "same_vendor": "The judging models have the same maker as those tested, and may favour them.",
    "dated_sample": "The newest requests differ from those that were tested.",
    "other_model": "Some or all of the logged requests went to another model than today's.",
}
# So that it stays one page.
MOST_CONDITIONS, MOST_SIGNOFFS, LONGEST_NOTE, LONGEST_NAME = 6, 2, 160, 30


@dataclass(frozen=True)
class Summary:
    result: RunResult
    snapshot: Snapshot
    candidate: CandidateDecision

    @property
    def question(self) -> str:
        snapshot, route = self.snapshot, self.candidate.route
        new, old = self.candidate.model, snapshot.control.entry.model
        if "model" not in snapshot.contract.variable:
            changed = " and ".join(CHANGES[one] for one in snapshot.contract.variable)
            new, old = f"the new {changed}", "today's"
        part = f", on {percent(route.share)} of the requests" if route and route.kept else ""
        verb = "go on replacing" if snapshot.verifies else "replace"
        return f"Can {new} {verb} {old} for {snapshot.monitor}{part}?"

    @property
    def answer(self) -> tuple[str, str]:
        return ANSWERS[self.candidate.verdict]

    @property
    def method(self) -> str:
        how = "by fixed rules"
        if judges := len(self.candidate.panel):
            how = f"by {judges} other AI models, which did not know which answer was whose"
        unit = "task" if self.snapshot.contract.unit == "task" else "request"
        source = "fixed test" if self.result.sample.benchmark else "real"
        said = f"Both answered the same {counted(self.result.sample.size, f'{source} {unit}')}."
        others = [
            f"{one.model} ({ANSWERS[one.verdict][0].lower()})"
            for one in self.result.ranked[1:]
            if not self.result.ladder
        ]
        also = f" Also tested: {first_few(others, 3)}." if others else ""
        return f"{said} Their answers were compared {how}.{also}"

    def money(self) -> Iterator[tuple[str, str, str]]:
        """Each with its heading, its figure and what that stands for."""
        if not (cost := self.candidate.cost):
            return
        saved, calls = cost.monthly_savings_usd, cost.monthly_calls
        calls = calls or self.snapshot.contract.monthly_volume
        effect = "It would save" if saved >= 0 else "It would cost a further"
        yield effect, dollars(abs(saved)), f"a month, on {counted(calls, 'request')}"
        yield "In a year", dollars(abs(12 * saved)), "if volume and prices stay the same"
        before = f"in place of {dollars(1000 * cost.control_usd)}"
        yield "1,000 requests would cost", dollars(1000 * cost.candidate_usd), before

    def conditions(self) -> list[tuple[str, str, str, str, str]]:
        """Those that were not met come first."""
        gates, rows = self.candidate.gates, []
        is_by_task = self.snapshot.sample.unit == "task"
        worse = "Jobs with a clearly worse step" if is_by_task else "Clearly worse answers"
        plain = {id(gates.overall): worse, id(gates.savings): "Saving"}
        plain |= {
            id(gate): f"Clearly worse in {_clipped(id_)}" for id_, gate in gates.critical.items()
        }
        for term in readings_of(self.candidate):
            worst = term.gate.upper if term.is_ceiling else term.gate.lower
            name = plain.get(id(term.gate), term.name)
            at_worst = "n/a" if worst is None else term.figure(worst)
            rows.append((name, term.observed, at_worst, term.limit, RESULTS[term.gate.status]))
        return sorted(rows, key=lambda row: row[-1] == "Met")

    @property
    def in_production(self) -> str:
        return ", and ".join(IN_PRODUCTION[one.code] for one in self.result.production_findings)

    def risks(self) -> Iterator[str]:
        candidate, reviews = self.candidate, self.result.reviews
        if candidate.verdict == "switch":
            yield (
                "A test on a sample can mislead. A change that is really worse than allowed would "
                f"pass in at most about {percent(self.snapshot.contract.alpha)} of such tests."
            )
        if candidate.repeat:
            yield "The same question was tested before. Ask what came out, and why it was repeated."
        if candidate.evidence.strength == "weak":
            yield "The evidence is weak. The full report says why."
        if isinstance(reviews, Reviews):
            yield (
                f"People checked {counted(reviews.count, 'comparison')}, and agreed with the "
                f"judging models in {percent(reviews.agreement)}."
            )
        elif candidate.panel:
            yield "AI judges miss some faults, and no person has checked their judgments here."
        ours, theirs = self.result.latency.get(candidate.name), self.result.control_latency
        if ours and theirs and ours.median_ms > max(1.25 * theirs.median_ms, 100):
            new, old = (sentences.duration(one.median_ms) for one in (ours, theirs))
            yield f"It is slower: a typical answer takes {new}, in place of {old}."
        codes = {one.code for one in (*self.result.warnings, *candidate.notices)}
        codes |= {"price_change" for one in self.snapshot.arms if one.price_change}
        yield from (said for code, said in RISKS.items() if code in codes)

    def untested(self) -> Iterator[str]:
        covered, route = self.result.coverage, self.candidate.route
        if self.result.sample.benchmark:
            yield "Real requests. A fixed test set can rule a change out, but never allow it."
        if left := covered.in_scope - covered.drawable:
            yield (
                f"{percent(left / covered.in_scope)} of the requests, which could not be used, "
                "such as those with images or an incomplete log."
            )
        if kept := [*(route.kept if route else ()), *covered.excluded]:
            names = first_few([*map(_clipped, kept)])
            yield f"These kinds of request, which stay as they are: {names}."
        if any(one.code == "single_steps" for one in self.result.warnings):
            yield "Whole jobs done with tools. Only each next step was compared."
        yield "Rare mistakes that a sample of this size can miss, and new kinds of request."
        yield "How users react, and how the model behaves under your full load."

    @property
    def is_approved(self) -> bool:
        return any(one.candidate == self.candidate.name for one in in_force(self.result.approvals))

    def signoffs(self) -> Iterator[str]:
        own = [one for one in self.result.approvals if one.candidate == self.candidate.name]
        for one in [one for one in own if not one.finding][-MOST_SIGNOFFS:]:
            note = for_reports(self.snapshot.mask)(one.note)
            shortened = one.model_copy(update={"note": _clipped(note, LONGEST_NOTE)})
            yield shortened.in_words(with_note=self.snapshot.report_text)


def _clipped(text: str, most: int = LONGEST_NAME) -> str:
    return text[:most] + "..." * (len(text) > most)


def write_summary(run: Run) -> UPath:
    """Of the approved candidate, or else of the one that the report opens with."""
    result = completed_result(run)
    if result.pilot:
        raise InputError(f"Run {run.id} is a pilot, which decides nothing. Name another Run.")
    approved = [one.candidate for one in in_force(result.approvals)][-1:]
    candidate = next((one for one in result.candidates if one.name in approved), result.leader)
    page = (
        html_templates()
        .get_template("summary.html.jinja")
        .render(
            summary=Summary(result, run.snapshot(), candidate),
            result=result,
            simulated=sentences.SIMULATED,
            spent=dollars(result.spend.usd),
            most=MOST_CONDITIONS,
        )
    )
    path = run.summary_path()
    with whole_file(path) as file:
        file.write(page.encode())
    return path
