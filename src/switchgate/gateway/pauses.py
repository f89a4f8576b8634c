"""Why the gateway pauses a Run, and what the user can do about it."""

from switchgate.providers.credentials import source_of
from switchgate.providers.network_path import network_path_of
from switchgate.providers.replies import Fault
from switchgate.schemas.model import Model
from switchgate.schemas.wording import dollars, percent

ANEW = "If you change its entry, start a new Run: this one keeps the entry that it began with."
RAISE_CEILING = "Raise it with --ceiling USD."
ON_RESUME = "If you resume, each of its calls reserves as much as the dearest so far."
OPENROUTER_ADVICE = (
    "Check the model's id. Or allow backends that keep data or lack a setting, by "
    'data_collection = "allow" or require_parameters = false in extra_body.provider.'
)


def for_fault(model: Model, fault: Fault) -> str:
    is_of_reply = fault.kind in ("capped", "other_model", "endless")
    return _for_reply(model, fault) if is_of_reply else _for_host(model, fault)


def outside_a_run(reason: str) -> str:
    """The same reason, where nothing is frozen and nothing can be resumed."""
    reason = reason.replace(RAISE_CEILING, "Raise run_ceiling_usd.")
    return reason.replace(f" {ANEW}", "").replace(f" {ON_RESUME}", "")


def _for_host(model: Model, fault: Fault) -> str:
    who = f"{model.name} at {model.base_url}"
    said = f"({fault.what})"
    match fault.kind:
        case "bad_key" if source := source_of(model):
            return f"{who} does not work with {source.what} {said}. {source.advice}"
        case "bad_key" if model.key_env:
            return f"{who} refused the key {said}. Put a working one in {model.key_env}."
        case "bad_key":
            return f"{who} wants a key {said}. Name its variable in api_key_env. {ANEW}"
        case "no_quota":
            return f"The account for {who} is out of money or quota {said}. Top it up."
        case "no_model" if "No endpoints found" in fault.host_said:
            return f"{who} has no backend for this request {said}. {OPENROUTER_ADVICE} {ANEW}"
        case "no_model":
            advice = f'Check the id "{model.entry.model}" and the base_url. {ANEW}'
            return f"{who} was not found {said}. {advice}"
        case "unreachable":
            return f"{who} cannot be reached {said}. {_way_there(model, fault)} {ANEW}"
        case "rate_limited":
            return f"{who} keeps limiting our rate {said}. Wait until the limit has passed."
        case "rejected":
            return f"{who} rejects every request {said}. Check its entry. {ANEW}"
    # A host that wants a client certificate may just close the connection.
    may_want_one = fault.kind == "dropped" and model.base_url.startswith("https:")
    more = " If it wants a client certificate, check client_cert." if may_want_one else ""
    return f"{who} is failing every call {said}. Wait until it is back.{more}"


def _way_there(model: Model, fault: Fault) -> str:
    if "certificate verify failed" in fault.what.lower():
        return (
            "If your company's authority signs it, name its PEM file in ca_bundle or SSL_CERT_FILE."
        )
    if fault.what.startswith("ALERT_"):
        return "It wants a client certificate that it trusts. Set client_cert and client_key."
    if network_path_of(model).proxy:
        return "Its calls go through a proxy. Check that proxy and its password, and base_url."
    return "Start that server, or check base_url."


def for_unsteady_host(model: Model, flaky_share: float, fault: Fault) -> str:
    return (
        f"{model.name} at {model.base_url} fails {percent(flaky_share)} of attempts even on "
        f"prompts that it can answer ({fault.what}), so its failures say nothing about the "
        "model. Wait until the host is steady."
    )


def _for_reply(model: Model, fault: Fault) -> str:
    """The host works, and its replies cannot be used."""
    if fault.kind == "endless":
        return (
            f"{model.name} at {model.base_url} sent a reply that did not end ({fault.what}). Check "
            "that server, and base_url."
        )
    if fault.kind == "capped":
        return (
            f"{model.name} cannot finish a reply within its output cap ({fault.what}). Raise its "
            f"max_output_tokens, or lower its reasoning effort under parameters. {ANEW}"
        )
    return (
        f'{model.name} at {model.base_url} was answered by "{fault.model}", though it asked for '
        f'"{model.entry.model}". That reply is not used. If the two are one model, add that id to '
        f"its aliases. If not, check its base_url, and turn off any fallback. {ANEW}"
    )


def for_missing_key(model: Model, variable: str) -> str:
    return f"{model.name} needs {variable}, which is not set to a key. Set it."


def for_ceiling(limit_usd: float, spent_usd: float, next_usd: float) -> str:
    return (
        f"{dollars(spent_usd)} of the {dollars(limit_usd)} ceiling is spent, and the next call "
        f"could cost {dollars(next_usd)}. {RAISE_CEILING}"
    )


def for_overrun(model: Model, usd: float, reserved_usd: float) -> str:
    return (
        f"{model.name} billed {dollars(usd)} for a call that could cost {dollars(reserved_usd)} at "
        "most. Its host ignores the output cap or charges more than the Run's price, so the "
        f"ceiling cannot be promised. Check its host and prices. {ON_RESUME}"
    )
