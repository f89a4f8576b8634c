"""What the watch found, as findings and in words for the terminal, the page and Prefect."""

from collections.abc import Iterator

import polars as pl

from switchgate.providers import retirements
from switchgate.providers.catalog import SOON, next_price_change, price_of
from switchgate.schemas.notice import Finding, warning
from switchgate.schemas.watch import IN_PRODUCTION, VERIFY_HELD, Check, Sides, Watch
from switchgate.schemas.wording import counted, day, dollars, first_few, percent
from switchgate.store.feedback import RatingStore
from switchgate.store.runs import Run
from switchgate.tasks.audit.watch import BLIND_SHARE, acknowledged_by
from switchgate.tasks.budget.dates import retirement_notices
from switchgate.tasks.engine.pricing import price_changes_in_words
from switchgate.tasks.report.sentences import duration
from switchgate.tasks.rollout.move import Move

NOT_RANDOMIZED = (
    "This traffic is not randomized. Calls are compared within their categories, but a difference "
    "may still come from who asked, or when."
)
BY_TIME = "The logs cannot tell the two apart, so every call since the approval counts as moved."
POOLED = (
    "A failed call does not name the model that it reached, so the failures of both since the "
    "approval are compared with the weeks before."
)
# Fewer ratings may well all be good.
FEWEST_LIKES = 100
# Fewer calls in a category that should not have moved are no news.
FEWEST_STRAYS = 5


def watch_findings(watch: Watch, move: Move) -> Iterator[Finding]:
    for code, check in watch.checks.items():
        if check.raised_at and not check.acknowledged_by:
            figures = check.model_dump(include={"estimate", "lower", "upper", "limit", "looks"})
            since = f"Since {day(check.since)}, " if check.since else "Since the approval, "
            yield _blocking(move, code, since + FOUND[code](watch, check), figures)
    if watch.verified and watch.verified[1] == "hold" and not watch.is_moved_back:
        run = Run(move.corpus.home, watch.verified[0])
        if not acknowledged_by(move, VERIFY_HELD, run.row().created_at):
            said = f"Run {run.id} found that {watch.title} no longer meets its contract."
            yield _blocking(move, VERIFY_HELD, said, {"verification": run.id})
    yield from _blind_spots(watch, move)
    yield from _strays(move)
    yield from _dates(move)


def _blocking(move: Move, code: str, said: str, figures: dict[str, object]) -> Finding:
    accept = move.monitor.command("acknowledge", code, "--by", "NAME")
    way_back = move.snapshot.rollout_command(move.run.id, 0)
    return Finding(
        code=code,
        severity="blocking",
        message=f"{said} `{way_back}` prints the way back. To go on all the same, run {accept}.",
        subject=move.run.id,
        figures=figures,
    )


def _shortfall(watch: Watch, check: Check) -> str:
    saving = 1 - (check.estimate or 0)
    effect = f"saves {percent(saving)}" if saving >= 0 else f"costs {percent(-saving)} more"
    return (
        f"{watch.title} {effect}, where its Run promised to save "
        f"{percent(watch.promised_saving)} and the limit is {percent(1 - check.limit)}. Compare "
        "its output lengths, its output cap and its use of the cache with what was tested."
    )


def _worse_feedback(watch: Watch, check: Check) -> str:
    return (
        f"users rate {watch.title} worse than {watch.control}, by "
        f"{100 * (check.estimate or 0):.1f} points in a hundred. "
        f"`switchgate verify {watch.run_id}` has its answers judged again."
    )


def _more_errors(watch: Watch, check: Check) -> str:
    sides = f"from {watch.title} than from {watch.control}"
    return (
        f"more calls get no answer {'than before the move' if watch.failures_pooled else sides}, "
        f"by {100 * (check.estimate or 0):.1f} in a hundred. Check the status and rate limits of "
        f"the host of {watch.title}, and that the logger still writes responses."
    )


FOUND = {
    "savings_shortfall": _shortfall,
    "feedback_worse": _worse_feedback,
    "errors_up": _more_errors,
}


def _blind_spots(watch: Watch, move: Move) -> Iterator[Finding]:
    if watch.without_baseline >= BLIND_SHARE:
        said = (
            f"The watch has no calls of {watch.control} to compare with "
            f"{percent(watch.without_baseline)} of the last two days' calls: `retain` has erased "
            "them, or their category is new. It can find no trouble there, and a standing finding "
            f"stays. Keep a tenth on {watch.control}, or run `switchgate verify {watch.run_id}`."
        )
        yield warning("no_baseline", watch.run_id, said)
    if watch.only_likes and watch.ratings >= FEWEST_LIKES:
        said = (
            f"All {counted(watch.ratings, 'rating')} of {watch.title} are the same, so they "
            "cannot show that it is liked less. Log dislikes too, as false or a lower number."
        )
        yield warning("only_likes", watch.run_id, said)
    field = move.monitor.traffic.feedback_field
    if field and RatingStore(move.corpus.home, move.monitor.name, field).read().is_empty():
        said = (
            f'No logged call has a rating at "{field}", so the watch cannot tell how users like '
            f"{watch.title}. Check feedback_field under [traffic]."
        )
        yield warning("no_feedback", watch.run_id, said)


def _strays(move: Move) -> Iterator[Finding]:
    """The new model in a category that its verdict does not speak for."""
    on_new = pl.col("name").is_in([one.name for one in move.new]) & ~pl.col("is_new")
    recent = pl.col("when") > pl.max("when") - pl.duration(days=1)
    strays = move.calls.filter("live", recent, on_new)["category"]
    if strays.len() >= FEWEST_STRAYS:
        said = (
            f"{counted(strays.len(), 'call')} of the last day went to a new model in "
            f"{first_few(strays.unique().sort().to_list())}, which the approved route does not "
            "send there. Check the categories that production gives its requests."
        )
        yield warning("unapproved_move", move.run.id, said)


def _dates(move: Move) -> Iterator[Finding]:
    near = retirements.today() + SOON
    for model in move.new:
        ends = [one.on for one in map(retirements.retirement_of, model.ids) if one]
        for notice in retirement_notices(model) if ends and ends[0] <= near else ():
            yield warning(notice.code, model.name, notice.message)
    for model in (*move.new, move.old):
        if (change := next_price_change(model.entry)) and change.on <= near:
            today = model.model_copy(
                update={"price": price_of(model.entry), "price_change": change}
            )
            said = f"{price_changes_in_words(today)} The savings will change with it."
            yield warning("price_change", f"{model.name} {change.on}", said)


def in_brief(watch: Watch) -> str:
    approved = f"{watch.approved_by} approved {watch.title} on {day(watch.approved_at)}."
    return f"{approved} {since_approval(watch)}"


def since_approval(watch: Watch) -> str:
    if not watch.calls:
        said = [
            f"The logs hold no call of {watch.title} yet. If they name it otherwise, add an alias."
        ]
    else:
        said = [f"It has served {counted(watch.calls, 'call')} in all."]
        said += ["The traffic has since moved back."] * watch.is_moved_back
        said.append(_money(watch))
    if watch.verified:
        said.append(f"Its verification, Run {watch.verified[0]}, gave {watch.verified[1]}.")
    said += [
        f"{check.acknowledged_by} has accepted that {IN_PRODUCTION[code]}."
        for code, check in watch.checks.items()
        if check.acknowledged_by
    ]
    return " ".join(said)


def _money(watch: Watch) -> str:
    if watch.saved_usd is None:
        return "Its savings are unknown: they need prices, and token counts for both models."
    effect = "saved" if watch.saved_usd >= 0 else "cost a further"
    promised = (
        "" if watch.promised_usd is None else f", against {dollars(watch.promised_usd)} promised"
    )
    return f"It has {effect} {dollars(abs(watch.saved_usd))} so far{promised}."


def basis(watch: Watch) -> str:
    if 0 < round(watch.same_nights, 2) < 1:
        compared = (
            f"the same nights for {percent(watch.same_nights)} of the moved calls, and from the "
            "four weeks before the approval for the rest"
        )
    else:
        compared = "the same nights" if watch.same_nights > 0.5 else "the four weeks before"
    said = f"The figures of {watch.control} are from {compared}."
    caveats = [BY_TIME] * watch.told_by_time + [POOLED] * watch.failures_pooled
    return " ".join([said, NOT_RANDOMIZED, *caveats])


def _rating(mean: float) -> str:
    return f"{mean:.2f}"


def _per_thousand(usd: float) -> str:
    return dollars(1000 * usd)


MEASURES = {
    "usd": ("Cost of 1,000 calls", _per_thousand),
    "errors": ("Errors", percent),
    "empty": ("Empty answers", percent),
    "cut": ("Cut answers", percent),
    "feedback": ("Users' mean rating", _rating),
    "median_ms": ("Median latency", duration),
    "p95_ms": ("Latency, 95th percentile", duration),
}


def change(measure: str, sides: Sides | None) -> str:
    words = MEASURES[measure][1]
    return f"{words(sides.old)} → {words(sides.new)}" if sides else "n/a"
