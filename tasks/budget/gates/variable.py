"""The gate on the variable under test: a candidate differs from the control in that alone."""

from collections.abc import Iterator
from itertools import combinations

from switchgate.providers import azure
from switchgate.providers.hosts import OPENAI
from switchgate.providers.quirks import ignored_settings
from switchgate.providers.variant import as_variant, missed_edits
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.notice import Refusal
from switchgate.tasks.budget.proposal import Proposal

# A setting that shapes answers is a parameter, even when it is written in extra_body.
SHAPING = (OPENAI - {"user", "safety_identifier", "prompt_cache_key"}) | {
    *("top_k", "min_p", "top_a", "typical_p", "repetition_penalty", "repeat_penalty", "options"),
    *("think", "thinking", "enable_thinking", "reasoning", "output_config", "chat_template_kwargs"),
    *("system", "instructions", "tools", "plugins", "grammar", "guided_json", "guided_choice"),
    *("generationConfig", "inferenceConfig", "outputConfig", "additionalModelRequestFields"),
    *("systemInstruction", "toolConfig", "safetySettings", "guardrailConfig"),
}


def one_variable(proposal: Proposal) -> Iterator[Refusal]:
    snapshot = proposal.snapshot
    tested = snapshot.contract.variable
    control = _variables(snapshot.control)
    for candidate in snapshot.candidates:
        differs = [name for name, value in _variables(candidate).items() if value != control[name]]
        if extra := [name for name in differs if name not in tested]:
            both = ", ".join(f'"{name}"' for name in differs)
            yield Refusal(
                code="variable_mismatch",
                message=f"The contract tests {' and '.join(tested)}, but {candidate.name} differs "
                f"from the control in {' and '.join(extra)}. Remove that difference, or set "
                f"variable = [{both}].",
                figures={"candidate": candidate.name, "tested": tested, "differs": differs},
            )


def parameters_apply(proposal: Proposal) -> Iterator[Refusal]:
    """A parameter that the host passes over would have the Run test nothing."""
    for candidate in proposal.snapshot.candidates:
        if names := sorted(ignored_settings(candidate) & candidate.entry.parameters.keys()):
            yield Refusal(
                code="variable_mismatch",
                message=f"{candidate.name} sets {' and '.join(names)}, which "
                f'"{candidate.entry.model}" ignores. Remove that from its parameters.',
                figures={"candidate": candidate.name, "ignored": names},
            )


def own_deployments(proposal: Proposal) -> Iterator[Refusal]:
    """An entry that was copied with its address would be answered by the other's model."""
    snapshot = proposal.snapshot
    on_azure = [one for one in (*snapshot.arms, *snapshot.judges) if one.entry.host == "azure"]
    for first, second in combinations(on_azure, 2):
        if azure.place_of(first) == azure.place_of(second) and first.entry.model not in second.ids:
            yield Refusal(
                code="variable_mismatch",
                message=f"{first.name} and {second.name} name different models, but the calls of "
                f'both go to the deployment "{azure.deployment_of(first)}". Correct the base_url '
                "of one.",
                figures={"models": [first.name, second.name]},
            )


def prompts_apply(proposal: Proposal) -> Iterator[Refusal]:
    """A system prompt under test must make the same change to every record."""
    logged = proposal.records["system_prompt_id"].n_unique()
    for model in proposal.snapshot.replayed:
        if model.system_prompt is not None and logged > 1:
            yield Refusal(
                code="variable_mismatch",
                message=f"{model.name} has a system_prompt_file, which would overwrite {logged:,} "
                "different logged prompts and whatever is filled into them. Use "
                "system_prompt_edits, or narrow the scope with traffic.system_prompt.",
                figures={"candidate": model.name, "system_prompts": logged},
            )
        prompts = proposal.prompts if model.entry.system_prompt_edits else ()
        missed = [edits for _, prompt in prompts if (edits := missed_edits(model, prompt))]
        if missed:
            yield Refusal(
                code="variable_mismatch",
                message=f'{model.name} has an edit that looks for "{missed[0][0]}", and '
                f"{len(missed)} of {len(proposal.prompts)} sampled system prompts do not hold it. "
                "Correct the edit, or narrow the scope with traffic.system_prompt.",
                figures={"candidate": model.name, "prompts_missed": len(missed)},
            )


def control_as_logged(proposal: Proposal) -> Iterator[Refusal]:
    """Logged answers never saw a prompt or a parameter that the control's entry adds."""
    control = proposal.snapshot.control
    if proposal.snapshot.control_mode != "observed":
        return
    if changed := sum(as_variant(control, prompt) != prompt for _, prompt in proposal.prompts):
        yield Refusal(
            code="variable_mismatch",
            message=f"The entry of {control.name} changes the system prompt or parameters of "
            f"{changed} of {len(proposal.prompts)} sampled requests, so the logged answers are not "
            "its own. Remove that from the entry, or use replayed control.",
            figures={"control": control.name, "prompts_changed": changed},
        )


def _variables(model: Model) -> Json:
    entry = model.entry
    shaping = {name: value for name, value in entry.extra_body.items() if name in SHAPING}
    return {
        "model": (entry.host, entry.model),
        "system_prompt": (model.system_prompt, entry.system_prompt_edits),
        "parameters": entry.parameters | shaping,
    }
