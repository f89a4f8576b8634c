"""Gates on the models: who judges, and whether each can be called."""

from collections.abc import Iterable, Iterator

from switchgate.providers.credentials import Keyring, Source, Unavailable, source_of
from switchgate.providers.hosts import unusable_variables
from switchgate.providers.network_path import network_path_of
from switchgate.schemas.model import Model
from switchgate.schemas.notice import Refusal
from switchgate.schemas.wording import counted
from switchgate.stats.votes import PANEL_SIZE
from switchgate.store.monitors import judge_pool, pool_as_frozen
from switchgate.tasks.budget.proposal import Proposal, barred_from, panels_of


def frozen_pool(proposal: Proposal) -> Iterator[Refusal]:
    frozen = pool_as_frozen(proposal.home, proposal.monitor)
    if frozen and (pool := judge_pool(proposal.monitor)) != frozen:
        yield Refusal(
            code="judge_pool_changed",
            message=f"The judge pool was frozen as {_listed(frozen)}, and the file now has "
            f"{_listed(pool)}. If that is meant, run {proposal.monitor.command('freeze')}.",
            figures={"frozen": frozen, "file": pool},
        )


def _listed(pool: list[list[str]]) -> str:
    return ", ".join(f"{name} ({model})" for name, model in pool) or "no judges"


def known_vendors(proposal: Proposal) -> Iterator[Refusal]:
    snapshot = proposal.snapshot
    models = {model.name: model for model in (*snapshot.arms, *proposal.pool)}
    for model in models.values() if snapshot.panels else ():
        if model.vendor is None:
            yield Refusal(
                code="unknown_vendor",
                message=f'The maker of {model.name} ("{model.entry.model}") is not known, so no '
                'judge can be shown to be independent of it. Add vendor = "..." to its entry '
                "under [models].",
                figures={"model": model.name},
            )


def full_panels(proposal: Proposal) -> Iterator[Refusal]:
    snapshot = proposal.snapshot
    for candidate in snapshot.candidates if snapshot.panels else ():
        seated = snapshot.panels[candidate.name]
        if not (missing := PANEL_SIZE - len(seated)):
            continue
        barred = barred_from(proposal.monitor, candidate)
        fix = f"Add {counted(missing, 'judge')} to run.judges"
        fix += f" from vendors other than {' and '.join(sorted(barred))}" if barred else ""
        if snapshot.same_vendor_reason:
            fix += ", each another model than the control, the candidates and the other judges"
        is_frozen = pool_as_frozen(proposal.home, proposal.monitor)
        fix += f", then run {proposal.monitor.command('freeze')}." if is_frozen else "."
        lenient = panels_of(proposal.monitor, proposal.pool, proposal.seat_rules, leniently=True)
        if len(lenient[candidate.name]) == PANEL_SIZE:
            fix += " Or set allow_control_vendor = true, which every report will show."
        elif barred and len({one.vendor for one in (*snapshot.arms, *proposal.pool)}) == 1:
            fix += " If your company may use this maker only, say why in run.same_vendor_reason."
        fix += "".join(f" {rule.advice}" for rule in proposal.seat_rules if rule.advice)
        yield Refusal(
            code="panel_unseatable",
            message=f"{candidate.name} needs {PANEL_SIZE} independent judges, and the pool of "
            f"{len(proposal.pool)} has {len(seated)}. {fix}",
            figures={
                "candidate": candidate.name,
                "seated": seated,
                "missing": missing,
                "barred_vendors": sorted(barred),
            },
        )


def keys_are_set(proposal: Proposal) -> Iterator[Refusal]:
    return missing_keys(proposal.snapshot.called)


def missing_keys(models: Iterable[Model]) -> Iterator[Refusal]:
    needed: dict[str, list[str]] = {}
    sourced: dict[Source, list[Model]] = {}
    for model in models:
        # A proxy or a certificate that cannot be used is bad input, and is found here too.
        network_path_of(model)
        if source := source_of(model):
            sourced.setdefault(source, []).append(model)
        for variable in unusable_variables(model):
            needed.setdefault(variable, []).append(model.name)
    for variable, names in needed.items():
        yield Refusal(
            code="missing_key",
            message=f"{variable} is not set to a key, and is needed for {', '.join(names)}. "
            "Set it in the environment that starts the Run.",
            figures={"variable": variable, "models": names},
        )
    for source, users in sourced.items():
        yield from _unavailable(source, users)


def _unavailable(source: Source, models: list[Model]) -> Iterator[Refusal]:
    try:
        Keyring(models).sign(source, models[0].base_url, b"")
    except Unavailable as error:
        names = [model.name for model in models]
        yield Refusal(
            code="missing_key",
            message=f"Switchgate cannot get {source.what} for {', '.join(names)}: "
            f"{error.said.rstrip('.')}. {error.advice}",
            figures={"models": names},
        )
