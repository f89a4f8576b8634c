"""A checkup of a Monitor's models. Its calls go through the gateway, as a Run's would."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from switchgate.gateway.running import paid_stage
from switchgate.progress import progress
from switchgate.providers.catalog import resolve
from switchgate.schemas.checkup import Check, Checkup, ModelCheckup, Role, Subject
from switchgate.schemas.errors import InputError
from switchgate.schemas.model import Model, Price, PriceTier
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.snapshot import ApprovedModels
from switchgate.store.home import Home
from switchgate.store.runs import CHECKUP, Run, draft_run
from switchgate.store.spend import spend_of
from switchgate.tasks.budget.approval import grant
from switchgate.tasks.budget.dates import retirement_notices
from switchgate.tasks.budget.gates.money import unknown_prices
from switchgate.tasks.budget.gates.roles import missing_keys
from switchgate.tasks.budget.proposal import rubric_of
from switchgate.tasks.doctor.examination import OK, Checks, examine
from switchgate.tasks.engine.pricing import price_changes_in_words, rates_in_words
from switchgate.tasks.engine.prompt import judge_prompt

# A wrong id has no price either, and only a call tells the two faults apart. So such a model is
# called all the same, and counts against the ceiling as a dear one.
DEAR = Price(
    tiers=[PriceTier(input=15, output=75, cached_input=15, cache_write=15)], source="declared"
)
NOT_CALLED = Check(status="skipped", message="An observed control is not called.")


def check_up(monitor: Monitor) -> Checkup:
    roles = _roles(monitor)
    models = {name: resolve(monitor, name) for name in roles}
    found = {name: _before_calling(monitor, models[name], roles[name]) for name in roles}
    callable_ = [_priced(model) for model in models.values() if not found[model.name]]
    usd: dict[str, float | None] = dict.fromkeys(roles, 0.0)
    told = judge_prompt(rubric_of(monitor))
    with _approved(monitor, callable_, roles) as run:
        for model in callable_:
            name, before = model.name, spend_of(run).usd
            # A fault stops a gateway for good, so each model has one of its own.
            with progress(f"Trying {name}"), paid_stage(run) as dispatcher:
                found[name] = dispatcher.wait(examine(dispatcher.gateway, model, roles[name], told))
            spent = spend_of(run).usd - before
            usd[name] = spent if models[name].price or not spent else None
    checked = [
        _checkup_of(monitor, model, roles[name], found[name], usd[name])
        for name, model in models.items()
    ]
    return Checkup(
        monitor=monitor.name,
        status="failed" if any(one.has_failed for one in checked) else "ok",
        models=checked,
        usd=sum(filter(None, usd.values())),
    )


def _roles(monitor: Monitor) -> dict[str, list[Role]]:
    named: dict[Role, list[str]] = {
        "control": [monitor.run.control],
        "candidate": monitor.candidate_models(),
        "judge": monitor.run.judges,
    }
    roles: dict[str, list[Role]] = defaultdict(list)
    for role, names in named.items():
        for name in names:
            roles[name].append(role)
    return roles


def _is_only_observed(monitor: Monitor, roles: list[Role]) -> bool:
    return roles == ["control"] and monitor.run.control_mode == "observed"


def _before_calling(monitor: Monitor, model: Model, roles: list[Role]) -> Checks:
    """Why the model is not called, or nothing."""
    if _is_only_observed(monitor, roles):
        return {"model": NOT_CALLED}
    try:
        said = " ".join(refusal.message for refusal in missing_keys([model]))
    except InputError as error:
        return {"network": Check(status="failed", message=str(error))}
    return {"key": Check(status="failed", message=said)} if said else {}


def _priced(model: Model) -> Model:
    return model.model_copy(update={"price": model.price or DEAR})


@contextmanager
def _approved(monitor: Monitor, models: list[Model], roles: dict[str, list[Role]]) -> Iterator[Run]:
    """Leave to spend, in a home that is thrown away. The user's own would freeze the judge pool."""
    terms = ApprovedModels(
        arms=[model for model in models if roles[model.name] != ["judge"]],
        judges=[model for model in models if roles[model.name] == ["judge"]],
    )
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        run = Run(Home(home=Path(folder), database_url=None, artifacts_url=None), "checkup")
        draft_run(run, monitor, kind="checkup")
        frozen = run.stage_json(CHECKUP, terms)
        with run.home.session() as session:
            grant(session, run, monitor, frozen, prompts=0)
        yield run


def _checkup_of(
    monitor: Monitor, model: Model, roles: list[Role], found: Checks, usd: float | None
) -> ModelCheckup:
    is_needed = monitor.contract.min_savings is not None or not _is_only_observed(monitor, roles)
    checks = {subject: found.get(subject, Check(status="skipped")) for subject in get_args(Subject)}
    checks["price"] = _joined(_price(model, is_needed), found.get("price", OK))
    for notice in retirement_notices(model):
        checks["model"] = _joined(checks["model"], Check(status="warning", message=notice.message))
    return ModelCheckup(
        name=model.name,
        model=model.entry.model,
        base_url=model.base_url,
        roles=roles,
        checks=checks,
        usd=usd,
    )


def _price(model: Model, is_needed: bool) -> Check:
    if not model.price:
        (refusal,) = unknown_prices([model])
        return Check(status="failed" if is_needed else "warning", message=refusal.message)
    if model.price_change:
        return Check(status="warning", message=price_changes_in_words(model))
    source = "the catalog" if model.price.source == "catalog" else "its entry"
    return Check(
        status="ok", message=f"{rates_in_words(model.price)} for a million tokens, by {source}."
    )


def _joined(*checks: Check) -> Check:
    """The worst status, with all that was said."""
    worst = max((one.status for one in checks), key=("ok", "skipped", "warning", "failed").index)
    return Check(status=worst, message=" ".join(one.message for one in checks if one.message))
