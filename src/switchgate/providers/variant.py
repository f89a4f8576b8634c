"""The only changes that we make to a logged request on purpose: those that are under test."""

from msgspec.structs import replace

from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import PromptEdit
from switchgate.schemas.prompt import Prompt, split_system, text_of


def as_variant(model: Model, prompt: Prompt) -> Prompt:
    """The logged request with this model's own system prompt and parameters."""
    system, turns = split_system(prompt.messages)
    if model.system_prompt is not None:
        role = system[0]["role"] if system else "system"
        system = [{"role": role, "content": model.system_prompt}]
    for edit in model.entry.system_prompt_edits:
        system = [_edited(message, edit) for message in system]
    own = model.entry.parameters
    # A verification sets None for what the old model's requests went without.
    unset = {name for name, value in own.items() if value is None}
    settings = {name: one for name, one in (prompt.settings | own).items() if name not in unset}
    return replace(prompt, messages=system + turns, settings=settings)


def missed_edits(model: Model, prompt: Prompt) -> list[str]:
    """What the model's edits look for and this prompt does not hold."""
    system, _ = split_system(prompt.messages)
    missed = []
    for edit in model.entry.system_prompt_edits:
        if not any(edit.find in text_of(message.get("content")) for message in system):
            missed.append(edit.find)
        system = [_edited(message, edit) for message in system]
    return missed


def _edited(message: Json, edit: PromptEdit) -> Json:
    text = text_of(message.get("content"))
    if edit.find not in text:
        return message
    return message | {"content": text.replace(edit.find, edit.replace)}
