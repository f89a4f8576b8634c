"""Everything that a Run's result depends on, frozen when the gate approves it."""

import shlex
from collections.abc import Mapping
from datetime import datetime
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from switchgate.schemas.base import Json, Shape, digest, is_unset
from switchgate.schemas.contract import Contract
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import Extensions, load_extensions
from switchgate.schemas.governance.regression import SuiteEntry
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import CategoryRule, ControlMode
from switchgate.schemas.notice import Notice
from switchgate.schemas.platform import Platforms
from switchgate.schemas.policy import Policy
from switchgate.schemas.privacy import Masked
from switchgate.schemas.route import CategoryTraffic, Ladder, NamedRoute
from switchgate.schemas.sample import Sample
from switchgate.schemas.versioned import Versioned

# So much traffic outside a verdict is worth telling of.
NOTABLE_UNCOVERED = 0.05


class Coverage(Shape):
    """The traffic that a verdict speaks for."""

    records: int
    in_scope: int
    replayable: int
    # Of the logged input tokens in scope, the share that came from the cache.
    cache_share: float
    # Of the rest, the share that was written to the cache.
    cache_write_share: float = Field(0.0, exclude_if=is_unset)
    # Under observed control, the replayable records that cannot be drawn for want of an answer.
    unanswered: int = 0
    # Under truth_field, those of the rest that have no known answer.
    without_truth: int = Field(0, exclude_if=is_unset)
    # Those that some model's host cannot take, as estimated from the ones that were drawn.
    set_aside: int = 0
    # By category, the records that exclude_categories alone keeps out of the scope, and those in
    # scope that cannot be replayed.
    excluded: dict[str, int] = {}
    unreplayable: dict[str, int] = {}
    # Where tasks are sampled: those that have a step which cannot be drawn, and their other steps.
    broken_tasks: int = Field(0, exclude_if=is_unset)
    stranded: int = Field(0, exclude_if=is_unset)
    # The length of the trace that the usual call is a step of.
    steps_per_task: float = Field(1, exclude_if=lambda steps: steps == 1)

    @property
    def drawable(self) -> int:
        lacking = self.unanswered + self.without_truth
        return self.replayable - lacking - self.set_aside - self.stranded

    @property
    def share(self) -> float:
        return self.drawable / self.records if self.records else 0.0

    @property
    def share_of_use(self) -> float:
        """Filters by model, prompt or time pick the use whose monthly volume the contract gives."""
        of_use = self.in_scope + sum(self.excluded.values())
        return self.drawable / of_use if of_use else 0.0


class JudgePrompt(Shape):
    version: int
    instructions: str
    # Told instead where a pair has tools. Release 0.1.0 had none.
    for_steps: "JudgePrompt | None" = None

    @property
    def identity(self) -> str:
        """What a calibration holds for."""
        return digest(JudgePrompt(version=self.version, instructions=self.instructions))


class Suite(Shape):
    """The regression suite as a Run takes it. An example's number is its place here."""

    entries: list[SuiteEntry]
    against: Literal["control", "recorded"]
    allowed: int


class CategoryRules(Shape):
    """All that gives a request its category."""

    # In the order in which they are tried.
    declared: dict[str, CategoryRule]
    extensions: list[str]
    # The files of discovered clusters, oldest first.
    discoveries: list[str]
    # The categories that are out of scope.
    excluded: list[str]


class SearchTerms(Shape):
    """What a search needs beside its pairs."""

    # The prompts that its ceiling also covers, for a confirmation.
    confirm_size: int
    # Whether one panel can judge all candidates, so that a route may use several.
    may_mix: bool
    # Their records are those of the half that is left for the confirmation.
    categories: dict[str, CategoryTraffic]


class ApprovedJudges(Versioned):
    """What the gateway reads of the frozen terms of work that calls only judges."""

    model_config = ConfigDict(extra="ignore")

    judges: list[Model]
    concurrency: int
    zero_retention: bool

    @property
    def arms(self) -> list[Model]:
        return []

    @property
    def called(self) -> list[Model]:
        return self.judges


class ApprovedModels(Versioned):
    """The terms of a checkup, which calls its models one after another."""

    arms: list[Model]
    judges: list[Model]
    concurrency: int = 1
    zero_retention: bool = True

    @property
    def called(self) -> list[Model]:
        return [*self.arms, *self.judges]


class Snapshot(Versioned):
    monitor: str
    monitor_file: str
    created_at: datetime
    contract: Contract
    rubric: str | None
    # Where the logs hold the known answers that both sides are set against.
    truth_field: str | None = Field(None, exclude_if=is_unset)
    # The paths of the field rules that nothing in the logs bears out.
    unconfirmed_rules: list[str] = Field([], exclude_if=is_unset)
    control_mode: ControlMode
    zero_retention: bool
    report_text: bool
    # Where personal data is replaced by placeholders.
    mask: list[Masked] = Field([], exclude_if=is_unset)
    allow_control_vendor: bool
    # Why the judges may share a maker with the models that they judge.
    same_vendor_reason: str | None = None
    concurrency: int
    control: Model
    # The models on trial, and the routes over them on which the Run decides.
    candidates: list[Model]
    routes: list[NamedRoute] = []
    # Null where no route needs a request's category.
    category_rules: CategoryRules | None = None
    # False where a category goes by the tools that were called, which no route can.
    is_routable: bool = True
    # Set for a search, which decides nothing, and for the Run that confirms its routes.
    search: SearchTerms | None = None
    ladder: Ladder | None = None
    # Those with a seat, and each candidate's three by name. Both are empty without judges.
    judges: list[Model]
    panels: dict[str, list[str]]
    judge_prompt: JudgePrompt
    vote_rule: Literal[1, 2] = 1
    # By candidate, the share of the true losses that its panel is taken to notice, if not all.
    judge_recall: dict[str, float] = {}
    sample: Sample
    coverage: Coverage
    # A pilot's one candidate is the control again. It measures noise and decides nothing.
    pilot: bool = False
    # The Run whose switch this one checks in production. Its candidate's answers are logged ones.
    verifies: str | None = None
    # The sample size that a pilot advises on.
    planned_size: int = 0
    # The estimate that the gate held against the ceiling, and the likely cost of the whole sample.
    cautious_usd: float = 0.0
    expected_usd: float = 0.0
    notices: list[Notice] = []
    # Where outcomes can be written back to.
    platforms: Platforms = Platforms()
    # The extensions, if they add answer checks, terms or report sections, and what stands for the
    # code of the checks and terms.
    extensions: list[str] = []
    answer_checks: list[str] = []
    # Null where there is no regression suite, and in a pilot.
    suite: Suite | None = None
    # As it stood when the Run was approved. Null for a team that uses none of it.
    governance: Governance | None = None
    # The SHA-256 of each file of sampled records.
    sample_files: dict[str, str] = {}

    @model_validator(mode="after")
    def _has_routes(self) -> Self:
        """Release 0.1.0 stored none, as all its candidates were lone models."""
        if not self.routes:
            self.routes.extend(NamedRoute.lone(one.name) for one in self.candidates)
        return self

    @property
    def contract_hash(self) -> str:
        calibrated = (
            self.judge_recall.values() if self.contract.judge_recall == "calibrated" else ()
        )
        terms = self._terms("rubric_file")
        return digest(terms, self.rubric, *self.answer_checks, *sorted(calibrated))

    @property
    def policy(self) -> Policy:
        """The thresholds as they stood when the Run was approved."""
        return self.governance.policy if self.governance else Policy()

    @property
    def simulated(self) -> bool:
        return any(model.entry.simulated for model in (*self.arms, *self.judges))

    @property
    def arms(self) -> list[Model]:
        return [self.control, *self.candidates]

    @property
    def replayed(self) -> list[Model]:
        """The models that will be asked for answers."""
        if self.verifies:
            return [self.control]
        return self.arms if self.control_mode == "replayed" else self.candidates

    @property
    def can_switch(self) -> bool:
        """A pilot, a search, a verification and a Run on a benchmark permit no new switch."""
        return not (self.pilot or self.search or self.verifies or self.sample.benchmark)

    @property
    def rivals(self) -> int:
        """How many routes share the chance of a wrong switch. Rungs take it in turn."""
        return 1 if self.ladder or self.search else len(self.routes)

    @property
    def size_option(self) -> str:
        """The option of the command that sets this Run's size."""
        return "--confirm-size" if self.ladder and not self.sample.extends else "--sample-size"

    @property
    def moved_critical(self) -> list[str]:
        return [id_ for id_ in self.contract.critical if self.asked_on(id_)]

    @property
    def draws_on_a_part(self) -> bool:
        """Whether some categories, or half of the records, are left out of the sample."""
        return bool(self.search or self.ladder) or all(route.kept for route in self.routes)

    @property
    def takes_judges_as_faultless(self) -> bool:
        return bool(self.panels) and self.contract.judge_recall == 1

    @property
    def calls_control(self) -> bool:
        """The suite wants fresh answers from the control, even where the sample's are logged."""
        for_suite = self.suite is not None and self.suite.against == "control"
        return for_suite or self.control_mode == "replayed"

    @property
    def called(self) -> list[Model]:
        """Every model that will be sent text."""
        return [*(self.arms if self.suite and self.calls_control else self.replayed), *self.judges]

    def extended(self) -> Extensions:
        """The extensions, provided that their code is still what the contract was frozen with."""
        # One that only adds to the report need not be installed for the Run to go on.
        extended = load_extensions(self.extensions if self.answer_checks else ())
        if extended.contract_identity(self.contract) != self.answer_checks:
            raise InputError(
                f"The answer checks or terms of {', '.join(self.extensions)} have changed since "
                "this Run was approved. Install the version that it began with, or start a new Run."
            )
        # A term that was frozen and is then passed over could let a candidate switch.
        for key in self.contract.model_extra or ():
            if key not in extended.terms_by_contract_key:
                raise InputError(
                    f'The contract of this Run sets "{key}", which no term here knows. Install '
                    "the Switchgate and the extensions that it began with, or start a new Run."
                )
        return extended

    def panel_of(self, candidate: Model) -> list[Model]:
        by_name = {judge.name: judge for judge in self.judges}
        return [by_name[name] for name in self.panels.get(candidate.name, [])]

    def has_unproven_kin(self, route: NamedRoute) -> bool:
        """Whether same_vendor_reason seated its panel, and not all of them passed a calibration."""
        passed = self.governance.judges_with("passed") if self.governance else []
        unproven = set(self.judges_of(route)) - {one.name for one in passed}
        return bool(self.same_vendor_reason and unproven)

    def route(self, name: str) -> NamedRoute:
        return next(route for route in self.routes if route.name == name)

    def rollout_command(self, run_id: str, share: float) -> str:
        """For LiteLLM, unless that can neither replace a system prompt nor keep a task whole."""
        needs_code = "system_prompt" in self.contract.variable or self.contract.unit == "task"
        form = "json" if needs_code else "litellm"
        return f"switchgate rollout {run_id} --format {form} --share {share}"

    def models_of(self, route: NamedRoute) -> list[Model]:
        return [one for one in self.candidates if one.name in route.models]

    def asked_on(self, category: str) -> list[Model]:
        """The candidates that some route sends this category to."""
        names = {route.model_for(category) for route in self.routes if route.moves(category)}
        return [one for one in self.candidates if one.name in names]

    def judges_of(self, route: NamedRoute) -> list[str]:
        """The models of one route have one panel."""
        return self.panels.get(route.models[0], [])

    def recall_of(self, route: NamedRoute) -> float:
        return min(self.judge_recall.get(name, 1.0) for name in route.models)

    def identity_of(self, route: NamedRoute) -> str:
        """Stands for what answers each category. A route to one model alone is that model."""
        models = {one.name: one.identity() for one in self.arms}
        others = {id_: models[to] for id_, to in route.categories.items() if to != route.default}
        return digest(models[route.default], others) if others else models[route.default]

    def command(self, sample_size: int, critical_sample: Mapping[str, int], seed: int) -> str:
        """The command for a Run like this one."""
        if self.ladder:
            return confirm_command(self.monitor_file, self.ladder.search_id, sample_size)
        if self.verifies:
            return f"switchgate verify {self.verifies} --sample-size {sample_size}"
        words = ["switchgate", "pilot" if self.pilot else "run", self.monitor_file]
        for route in [] if self.pilot else self.routes:
            words += ["--candidate", route.name]
        if benchmark := self.sample.benchmark:
            words += ["--benchmark", str(benchmark), "--cycle", benchmark.cycle]
        else:
            words += ["--sample-size", str(sample_size)]
            words += ["--design", "sequential"] * (self.contract.design == "sequential")
            for id_, reserve in critical_sample.items():
                words += ["--critical-sample", f"{id_}={reserve}"]
        return shlex.join([*words, "--control-mode", self.control_mode, "--seed", str(seed)])

    def question(self, route: NamedRoute) -> str:
        """Equal for two Runs that ask the same thing."""
        arms = self.control.identity(), self.identity_of(route)
        return digest(self.terms_asked, self.rubric, *arms, self.pilot, *self.answer_checks)

    @property
    def terms_asked(self) -> Json:
        """Volume only turns savings into money, and either design answers the same question."""
        return self._terms("monthly_volume", "rubric_file", "design")

    def _terms(self, *without: str) -> Json:
        """Known answers change what a loss is, so they count as a term."""
        truth = {"truth_field": self.truth_field} if self.truth_field else {}
        return self.contract.hashed(*without) | truth


def confirm_command(monitor_file: str, search_id: str, size: int) -> str:
    options = ["--confirm", "--from", search_id, "--confirm-size", str(size)]
    return shlex.join(["switchgate", "search", monitor_file, *options])
