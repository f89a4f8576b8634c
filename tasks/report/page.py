"""The HTML report: one file that needs no network."""

import secrets
from collections import Counter
from math import ceil, floor
from pathlib import Path
from typing import NamedTuple, Self

from upath import UPath

from switchgate.personal.masking import for_reports
from switchgate.schemas import wording
from switchgate.schemas.decision import CHECK_PAIRS, CandidateDecision
from switchgate.schemas.result import RunResult
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats.power import Design
from switchgate.store.files import whole_file
from switchgate.store.runs import Run
from switchgate.tasks.report import answers, sentences
from switchgate.tasks.report.markup import html_templates
from switchgate.tasks.report.pairs import Setups, listed_pairs, within_page
from switchgate.tasks.report.result import completed_result
from switchgate.tasks.report.sections import SectionRequest, added_sections
from switchgate.terms.term import Reading
from switchgate.terms.verdict import readings_of

STEP = 0.05


def deciding_loss(candidate: CandidateDecision) -> Reading:
    """The loss to lead with: a good average must not stand in front of a failed category."""
    losses = [term for term in readings_of(candidate) if term.is_ceiling]
    return min(losses, key=lambda term: ("fail", "uncertain", "pass").index(term.gate.status))


def compared_terms(result: RunResult) -> list[Reading]:
    """One for each name. A route has no gate on a critical category that it leaves alone."""
    terms = {term.name: term for one in result.ranked for term in readings_of(one)}
    return sorted(terms.values(), key=lambda term: not term.is_ceiling)


class Axis(NamedTuple):
    """Where a term's figures fall on its chart."""

    low: float
    high: float

    @classmethod
    def shared(cls, result: RunResult, term: Reading) -> Self:
        """One for all candidates, so that their bars compare, with room beyond the limit."""
        if term.out_of:
            return cls(0, max(term.out_of, term.gate.limit))
        alike = [
            other.gate
            for one in result.candidates
            for other in readings_of(one)
            if other.name == term.name
        ]
        bounds = [bound or 0 for gate in alike for bound in (gate.lower, gate.upper)]
        limit = term.gate.limit
        low = min(0, 2 * limit, *bounds)
        high = min(1, max(2 * limit, *bounds)) if term.is_ceiling else 1
        return cls.around(low, high)

    @classmethod
    def of_looks(cls, term: Reading) -> Self:
        """With room for the widest bounds, which are the first."""
        looks, limit = term.gate.looks, term.gate.limit
        low = min(0, limit - STEP, *(one.lower for one in looks))
        high = max(limit + STEP, *(one.upper for one in looks))
        return cls.around(low, min(1, high))

    @classmethod
    def around(cls, low: float, high: float) -> Self:
        return cls(STEP * floor(round(low / STEP, 9)), STEP * ceil(round(high / STEP, 9)))

    def at(self, value: float) -> float:
        """In percent of the chart's width."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)


def band(term: Reading, axis: Axis) -> str:
    """A sequential gate's bounds at each look, as a polygon in percent of the chart's size."""
    looks = term.gate.looks
    steps = [
        (100 * pairs / looks[-1].pairs, one)
        for one, after in zip(looks, [*looks[1:], looks[-1]], strict=True)
        for pairs in (one.pairs, after.pairs)
    ]
    edge = [*((x, one.upper) for x, one in steps), *((x, one.lower) for x, one in steps[::-1])]
    return " ".join(f"{x:.2f},{100 - axis.at(bound):.2f}" for x, bound in edge)


TEMPLATES = html_templates()
TEMPLATES.globals.update(
    say=wording,
    tell=sentences,
    answers=answers,
    readings_of=readings_of,
    deciding_loss=deciding_loss,
    compared_terms=compared_terms,
    Axis=Axis,
    band=band,
    CHECK_PAIRS=CHECK_PAIRS,
    for_reports=for_reports,
)


def write_report(run: Run, *, in_full: bool = False) -> UPath:
    """Unless it is wanted in full, it lists only as many pairs as a browser opens with ease."""
    result, snapshot = completed_result(run), run.snapshot()
    has_text = snapshot.report_text and result.text != "none"
    routes = [*(snapshot.route(one.name) for one in result.ranked), *snapshot.routes]
    models = [*dict.fromkeys(name for route in routes for name in route.models)]
    pairs = listed_pairs(run, models) if has_text else []
    shown = pairs if in_full else within_page(pairs)
    page = TEMPLATES.get_template("report.html.jinja").generate(
        result=result,
        snapshot=snapshot,
        pairs=shown,
        unlisted=Counter(one.outcome for one in pairs[len(shown) :]),
        models=models,
        setups=Setups(),
        sections=added_sections(SectionRequest(run, result, "html", has_text)),
        rerun=_rerun_command(snapshot),
        nonce=secrets.token_urlsafe(),
    )
    with whole_file(run.report_path()) as file:
        file.writelines(piece.encode() for piece in page)
    return run.report_path()


def _rerun_command(snapshot: Snapshot) -> str:
    """By the file's name alone: a report travels, and its author's folders mean nothing there."""
    sample, reserves = snapshot.sample, Design.of(snapshot).raised_reserves
    named = snapshot.model_copy(update={"monitor_file": Path(snapshot.monitor_file).name})
    return named.command(sample.requested, reserves, sample.seed)
