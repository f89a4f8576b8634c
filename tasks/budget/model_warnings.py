"""What is doubtful about the models of a Run, though the Monitor file has the last word on it."""

from collections.abc import Iterator

from switchgate.providers.makers import maker_of
from switchgate.schemas.model import Model
from switchgate.schemas.notice import Notice
from switchgate.schemas.prompt import BYTES_PER_TOKEN, prompt_bytes
from switchgate.tasks.budget.proposal import Proposal


def control_vendor(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    if snapshot.allow_control_vendor:
        kin = [judge.name for judge in snapshot.judges if judge.vendor == snapshot.control.vendor]
        yield Notice(
            code="control_vendor",
            message="allow_control_vendor is on. Judges from the control's maker, who may favour "
            f"its answers: {', '.join(kin) or 'none seated'}.",
        )


def related_judges(proposal: Proposal) -> Iterator[Notice]:
    """A declared vendor seats a judge, whatever its model's id suggests."""
    snapshot = proposal.snapshot
    for candidate in snapshot.candidates:
        panel = snapshot.panel_of(candidate)
        sides = [candidate] if snapshot.allow_control_vendor else [candidate, snapshot.control]
        doubts = [
            f"{judge.name} seems to share its maker with {side.name}"
            for judge in panel
            for side in sides
            if _origin(judge) == _origin(side)
        ]
        if len({judge.entry.model for judge in panel}) < len(panel):
            doubts.append("one model has more than one seat")
        if doubts:
            yield Notice(
                code="related_judges",
                message=f"The panel of {candidate.name} may not be independent. By the models' "
                f"ids, {', and '.join(doubts)}.",
            )


def _origin(model: Model) -> str:
    return maker_of(model.entry.model) or model.entry.model


def other_server(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    for candidate in () if "model" in snapshot.contract.variable else snapshot.candidates:
        if candidate.base_url != snapshot.control.base_url:
            yield Notice(
                code="other_server",
                message=f"The contract does not test the model, yet {candidate.name} is served at "
                "another address than the control. Whatever differs between the two counts too.",
            )


def cut_prompts(proposal: Proposal) -> Iterator[Notice]:
    sizes = [prompt_bytes(prompt) / BYTES_PER_TOKEN for _, prompt in proposal.prompts]
    for model in proposal.snapshot.replayed:
        if model.context_tokens and (count := sum(size > model.context_tokens for size in sizes)):
            yield Notice(
                code="context_window",
                message=f"{count} of {len(sizes)} prompts seem longer than the "
                f"{model.context_tokens:,} tokens that {model.name} can read. Its host will reject "
                "them or, as Ollama does, cut them in silence. If it can read more, set its "
                "context_tokens.",
            )
