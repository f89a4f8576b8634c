"""Warnings that a model of the Run is about to retire, or to change its price."""

from collections.abc import Iterator
from datetime import date

from switchgate.providers import retirements
from switchgate.providers.retirements import Retirement
from switchgate.schemas.model import Model, Usage
from switchgate.schemas.notice import Notice
from switchgate.schemas.prompt import BYTES_PER_TOKEN, prompt_bytes
from switchgate.schemas.wording import percent
from switchgate.tasks.budget.estimate import EXPECTED
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.engine.pricing import cost_on, price_changes, price_changes_in_words


def retiring_models(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    for model in {one.name: one for one in (*snapshot.arms, *snapshot.judges)}.values():
        yield from retirement_notices(model)


def retirement_notices(model: Model) -> Iterator[Notice]:
    if found := next(filter(None, map(retirements.retirement_of, model.ids)), None):
        is_rerouted = found.rerouted_to and found.host == model.entry.host
        yield Notice(
            code="model_rerouted" if is_rerouted else "model_shutdown",
            message=f"{_retirement(model, found)} (Source: {found.source}, read on "
            f"{found.read_on}.)",
        )


def _retirement(model: Model, found: Retirement) -> str:
    who = f'The model of {model.name}, "{model.entry.model}",'
    is_past = found.on <= retirements.today()
    shuts = f"{who} {'was shut down' if is_past else 'shuts down'} on {found.on}"
    if found.host != model.entry.host:
        return f"{shuts} at its maker's own API. Check the date at its host."
    if found.rerouted_to:
        return (
            f'{who} is answered by "{found.rerouted_to}" from {found.on} on. A reply that names '
            "another model pauses a Run, so write that id in its entry."
        )
    if is_past:
        return f"{shuts}, so calls to it will fail. Logged answers can still be the control's."
    return f"{shuts}. Whatever uses it must move again by then."


def changing_prices(proposal: Proposal) -> Iterator[Notice]:
    """No candidate has answered yet, so both sides are priced on the logged tokens."""
    snapshot = proposal.snapshot
    for candidate in snapshot.candidates:
        if days := price_changes(snapshot.control, candidate):
            said = price_changes_in_words(snapshot.control, candidate)
            now, later = (_savings(proposal, candidate, one) for one in (None, max(days)))
            if now is not None and later is not None:
                said += (
                    f" On the logged tokens, {candidate.name} saves {percent(now)} today and "
                    f"{percent(later)} from then on. The savings gate uses today's prices."
                )
            yield Notice(code="price_change", message=said)
    for judge in snapshot.judges:
        if price_changes(judge):
            yield Notice(code="price_change", message=price_changes_in_words(judge))


def _savings(proposal: Proposal, candidate: Model, day: date | None) -> float | None:
    snapshot, sizes = proposal.snapshot, list(_logged_sizes(proposal))
    theirs, ours = (cost_on(day, model, sizes, snapshot) for model in (snapshot.control, candidate))
    return 1 - ours / theirs if theirs and ours is not None else None


def _logged_sizes(proposal: Proposal) -> Iterator[Usage]:
    for draw, prompt in proposal.prompts:
        by_size = (draw.logged_output_bytes or 0) // BYTES_PER_TOKEN or EXPECTED.unknown_answer
        yield Usage(
            draw.logged_input_tokens or prompt_bytes(prompt) // BYTES_PER_TOKEN,
            draw.logged_output_tokens or by_size or 0,
        )
