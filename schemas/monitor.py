"""A Monitor: one production use of a model, as its TOML file describes it."""

import re
import shlex
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import available_timezones

from dateutil.parser import isoparse
from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from switchgate.schemas.base import Json, Shape, digest
from switchgate.schemas.category import category_id
from switchgate.schemas.contract import Contract
from switchgate.schemas.errors import suggest
from switchgate.schemas.extension import Extensions, load_extensions
from switchgate.schemas.fields import UTF8, Encoding, EnvName, Names, ProxyUrl, Regex, Url, Usd
from switchgate.schemas.platform import Platforms
from switchgate.schemas.policy import Governed
from switchgate.schemas.privacy import Privacy
from switchgate.schemas.route import NamedRoute, Route

HostName = Literal[
    "openai-compatible", "openai", "azure", "openrouter", "gemini", "ollama", "anthropic"
]
# An extension's host of one of these names comes first, as release 0.1.0 had neither.
CLOUDS = ("bedrock", "vertex")
HOST_NAMES: tuple[str, ...] = (*get_args(HostName), *CLOUDS)
# These have an address of their own, so "host:model" is enough to reach them.
ADDRESSED_HOSTS = frozenset(HOST_NAMES) - {"openai-compatible", "azure", *CLOUDS}
ControlMode = Literal["replayed", "observed"]

USUAL_SAMPLE, MAX_SAMPLE = 150, 100_000
MAX_CONCURRENCY = 1_024
STORAGE_SETTINGS = (
    "category_field, truth_field, where, columns, transforms, encoding, zero_retention, masking "
    "of the corpus, or formats or rules of extensions"
)
WINDOW_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
REPRICING = (
    *("service_tier", "speed", "prediction", "plugins", "web_search_options"),
    *("serviceTier", "performanceConfig", "guardrailConfig"),
)
STANDARD_TIERS = (None, "default", "standard", "standard_only")
# The price catalog has the prices of these tiers.
LISTED_TIERS = {("openai", "service_tier"), ("gemini", "service_tier"), ("anthropic", "speed")}
VERTEX_TIER_HEADER = "x-vertex-ai-llm-shared-request-type"
# The keys that only some hosts take.
HOSTS_OF_KEY = {
    "region": (*CLOUDS, "azure"),
    "project": ("vertex",),
    "auth": ("azure", "anthropic", "openai-compatible"),
}
NEEDED_BY_KEY = {"auth": "base_url", "client_key": "client_cert", "proxy_auth_env": "proxy"}
# The clouds have their own names for the conversation, the output cap and the number of answers.
OUR_CLOUD_FIELDS = re.compile(
    r"contents|generation_config|max_?(output_?|new_?|completion_?)?tokens|max_gen_len"
    r"|candidate_?count",
    re.IGNORECASE,
)
# These shape the request itself; the ceiling could not hold if an entry were free to change them.
OUR_FIELDS = frozenset(
    {"model", "messages", "input", "stream", "n", "best_of"}
    | {"max_tokens", "max_completion_tokens", "max_output_tokens"}
)


class Columns(Shape):
    """The headings of a plain table, where they differ from ours."""

    prompt: str = "prompt"
    response: str = "response"
    system: str = "system"
    model: str = "model"
    category: str = "category"
    timestamp: str = "timestamp"


class Traffic(Platforms):
    paths: Names = []

    # What is stored. A change to any of these needs a reingest.
    category_field: str | None = None
    truth_field: str | None = Field(None, min_length=1)
    where: Json = {}
    columns: Columns = Columns()
    transforms: Names = []
    encoding: Encoding = UTF8

    # Users' ratings, which are kept beside the records.
    feedback_field: str | None = None

    # For erasure. Neither needs a reingest.
    user_field: str | None = Field(None, min_length=1)
    retain: timedelta | None = Field(None, gt=timedelta(0))

    # Scope: which stored records a Run speaks for.
    model: str | None = None
    system_prompt: str | None = None
    system_prompt_pattern: Regex | None = None
    since: datetime | None = None
    window: timedelta | None = None
    assume_model: str | None = None
    exclude_categories: Names = []

    @field_validator("since", mode="before")
    @classmethod
    def _read_moment(cls, value: object) -> datetime:
        try:
            moment = value if isinstance(value, date) else isoparse(str(value))
        except ValueError as error:
            raise ValueError('must be a date with the year first, such as "2026-05-31"') from error
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)

    @field_validator("window", "retain", mode="before")
    @classmethod
    def _read_span(cls, value: object) -> timedelta:
        if isinstance(value, timedelta):
            return value
        span = re.fullmatch(r"(\d{1,4}) ?(h|d|w)(?:ours?|ays?|eeks?)?", str(value).lower())
        if not span:
            raise ValueError('must be a number of hours, days or weeks, such as "30d"')
        return timedelta(**{WINDOW_UNITS[span[2]]: int(span[1])})

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.paths and not self.has_platform():
            raise ValueError('needs paths, such as ["logs/"], or a platform to pull from')
        return self

    def oldest_retained(self) -> datetime | None:
        return datetime.now(UTC) - self.retain if self.retain else None


class CategoryRule(Shape):
    """A declared category. With no key, it takes the log label of its own name."""

    ALWAYS_HASHED = {"label", "match"}

    label: str | None = None
    match: Regex | None = None
    # The steps whose logged answer calls one of these.
    tools: Names = []


class PromptEdit(Shape):
    find: str = Field(min_length=1)
    replace: str


class ModelEntry(Shape):
    # One of HOST_NAMES, or a host that an extension adds.
    host: str = "openai-compatible"
    base_url: Url | None = None
    region: str | None = None
    project: str | None = None
    api: Literal["chat", "responses", "converse"] | None = None
    api_version: str | None = None
    api_key_env: EnvName | None = None
    api_key_block: str | None = None
    auth: Literal["entra"] | None = None
    headers_env: dict[str, EnvName] = {}
    proxy: ProxyUrl | None = None
    proxy_auth_env: EnvName | None = None
    ca_bundle: str | None = None
    client_cert: str | None = None
    client_key: str | None = None
    model: str = Field(min_length=1)
    aliases: Names = []
    vendor: str | None = None
    input_price: Usd | None = None
    cached_input_price: Usd | None = None
    cache_write_price: Usd | None = None
    output_price: Usd | None = None
    max_output_tokens: int | None = Field(None, gt=0)
    context_tokens: int | None = Field(None, gt=0)
    parameters: Json = {}
    system_prompt_file: str | None = None
    system_prompt_edits: list[PromptEdit] = []
    extra_body: Json = {}
    requests_per_minute: float | None = Field(None, gt=0)
    timeout_s: float = Field(600, gt=0)
    simulated: bool = False

    @property
    def cloud(self) -> str | None:
        """Bedrock or Vertex. An extension's host of the same name has no region."""
        return self.host if self.host in CLOUDS and self.region else None

    @property
    def brings_authorization(self) -> bool:
        return "authorization" in map(str.lower, self.headers_env)

    @field_validator("region", "project")
    @classmethod
    def _fits_an_address(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"([a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*", name):
            raise ValueError(
                'must be the cloud\'s own id for it, such as "us-east-1" or "shop-prod"'
            )
        return name

    @field_validator("api_key_block")
    @classmethod
    def _names_a_block(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"(?!sk-)[a-z0-9-]+", name):
            raise ValueError(
                'must name a Prefect Secret block, such as "openai-key", not hold the key'
            )
        return name

    @field_validator("client_cert", "client_key")
    @classmethod
    def _names_a_file(cls, path: str | None) -> str | None:
        if path and "-----BEGIN" in path:
            raise ValueError("must be the path of a PEM file, not its text")
        return path

    @field_validator("base_url")
    @classmethod
    def _without_its_route(cls, url: str | None) -> str | None:
        return url and url.removesuffix("/chat/completions")

    @field_validator("parameters", "extra_body")
    @classmethod
    def _leaves_the_request_to_us(cls, fields: Json) -> Json:
        if taken := sorted(OUR_FIELDS & fields.keys()):
            raise ValueError(f"cannot set {', '.join(taken)}; use model and max_output_tokens")
        return fields

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        sent = self.parameters | self.extra_body
        unlisted = (name for name in REPRICING if (self.host, name) not in LISTED_TIERS)
        dearer = [name for name in unlisted if sent.get(name) not in STANDARD_TIERS]
        dearer += [name for name in self.headers_env if name.lower() == VERTEX_TIER_HEADER]
        if dearer and None in (self.input_price, self.output_price):
            raise ValueError(
                f"sets {dearer[0]}, which changes what a call costs, so it needs its own "
                "input_price and output_price"
            )
        if self.system_prompt_file and self.system_prompt_edits:
            raise ValueError("takes system_prompt_file or system_prompt_edits, not both")
        return self

    @model_validator(mode="after")
    def _suits_its_host(self) -> Self:
        for key, hosts in HOSTS_OF_KEY.items():
            if getattr(self, key) and self.host not in hosts:
                raise ValueError(f"sets {key}, which is only for the host {' or '.join(hosts)}")
        for key, needed in NEEDED_BY_KEY.items():
            if getattr(self, key) and not getattr(self, needed):
                raise ValueError(f"sets {key}, so it needs {needed} too")
        if sum(map(bool, (self.api_key_env, self.api_key_block, self.auth))) > 1:
            raise ValueError("takes only one of api_key_env, api_key_block and auth")
        if self.api == "converse" and self.host != "bedrock":
            raise ValueError('sets api = "converse", which is only for the host bedrock')
        sent = self.parameters | self.extra_body if self.cloud else {}
        names = [*sent, *(name for one in sent.values() if isinstance(one, dict) for name in one)]
        if taken := next(filter(OUR_CLOUD_FIELDS.fullmatch, names), None):
            raise ValueError(f"cannot set {taken}; use max_output_tokens and parameters")
        return self


class RunSettings(Shape):
    control: str
    candidates: Names = []
    judges: Names = []
    control_mode: ControlMode = "replayed"
    sample_size: int = Field(USUAL_SAMPLE, gt=0, le=MAX_SAMPLE)
    concurrency: int = Field(16, gt=0, le=MAX_CONCURRENCY)
    seed: int | None = Field(None, ge=0, lt=2**63)
    allow_control_vendor: bool = False
    same_vendor_reason: str | None = None
    critical_sample: dict[str, Annotated[int, Field(gt=0, le=MAX_SAMPLE)]] = {}

    @field_validator("critical_sample")
    @classmethod
    def _keyed_by_id(cls, reserves: dict[str, int]) -> dict[str, int]:
        return {category_id(name): size for name, size in reserves.items()}

    @field_validator("same_vendor_reason")
    @classmethod
    def _gives_a_reason(cls, reason: str | None) -> str | None:
        if reason is not None and not reason.strip():
            raise ValueError('must say why, such as "Only one maker is approved."')
        return reason and " ".join(reason.split())

    @field_validator("candidates", "judges")
    @classmethod
    def _each_once(cls, names: list[str]) -> list[str]:
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"lists {', '.join(twice)} twice")
        return names


class Budget(Shape):
    run_ceiling_usd: Usd
    monthly_prompts: int | None = Field(None, ge=0)


def _unless_never(value: object) -> object:
    return None if value is False or str(value).lower() in ("never", "none") else value


# Prefect checks the expression itself, when the Monitor is served.
Cron = Annotated[str | None, BeforeValidator(_unless_never)]


class Schedule(Shape):
    """When a served Monitor's flows start by themselves."""

    audit: Cron = "0 3 * * *"
    # A Run spends money, so none is scheduled unless asked for.
    run: Cron = None
    verify: Cron = None
    timezone: str = "UTC"

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        zones = {zone.lower(): zone for zone in available_timezones()}
        if name.lower() not in zones:
            raise ValueError('must be a time zone such as "Europe/Berlin" or "UTC"')
        return zones[name.lower()]


class Monitor(Governed):
    # The name becomes a folder and part of deployment names.
    name: str
    zero_retention: bool = False
    report_text: bool = True
    extensions: Names = []
    traffic: Traffic
    categories: dict[str, CategoryRule] = {}
    models: dict[str, ModelEntry] = {}
    routes: dict[str, Route] = {}
    run: RunSettings
    contract: Contract
    budget: Budget
    schedule: Schedule = Schedule()
    privacy: Privacy = Privacy()
    file: Path = Field(exclude=True)

    @field_validator("contract")
    @classmethod
    def _suits_known_answers(cls, contract: Contract, info: ValidationInfo) -> Contract:
        if "traffic" not in info.data or not info.data["traffic"].truth_field:
            return contract
        if "compare" not in contract.model_fields_set:
            contract = contract.model_copy(update={"compare": "json"})
        if contract.needs_judges:
            raise ValueError(
                "asks for judges, but with truth_field each answer is set against the known one, "
                'which no model is shown. Set compare = "json" or "exact", and give free text the '
                'rule "ignore"'
            )
        return contract

    @field_validator("name")
    @classmethod
    def _fits_a_path(cls, name: str) -> str:
        if not re.fullmatch(r"\w(?:[\w .-]{0,62}\w)?", name):
            raise ValueError("must be up to 64 letters, digits, spaces, dots and dashes")
        return name

    @field_validator("categories")
    @classmethod
    def _keyed_by_id(cls, rules: dict[str, CategoryRule]) -> dict[str, CategoryRule]:
        by_id = {category_id(name): rule for name, rule in rules.items()}
        if len(by_id) < len(rules):
            raise ValueError("has two names that differ only in letter case or spacing")
        return by_id

    def entry(self, name: str) -> ModelEntry:
        """The catalog entry of this name, or the one that "host:model" stands for."""
        if name in self.models:
            return self.models[name]
        host, _, model = name.partition(":")
        if not model:
            advice = f'Add [models.{name}], or write "host:model". {suggest(name, self.models)}'
            raise ValueError(f'names "{name}", which is not in the catalog. {advice}')
        if host not in self.host_names():
            raise ValueError(f'names the host "{host}". {suggest(host, self.host_names())}')
        if host not in ADDRESSED_HOSTS:
            needed = "region" if host in CLOUDS else "base_url"
            raise ValueError(f'names "{name}", which needs a [models] entry with its {needed}.')
        return ModelEntry.model_validate({"host": host, "model": model})

    def tested_routes(self) -> list[NamedRoute]:
        """One for each of run.candidates."""
        return [
            NamedRoute(name=name, control=self.run.control, **dict(self.routes[name]))
            if name in self.routes
            else NamedRoute.lone(name)
            for name in self.run.candidates
        ]

    def candidate_models(self) -> list[str]:
        """The models that run.candidates name, alone or in a route."""
        return [*dict.fromkeys(name for route in self.tested_routes() for name in route.models)]

    def before_the_call(self) -> "Monitor":
        """With only the categories that production can know before it calls a model."""
        rules = {
            id_: rule.model_copy(update={"tools": []})
            for id_, rule in self.categories.items()
            if rule.label or rule.match or not rule.tools
        }
        return self.model_copy(update={"categories": rules})

    def extended(self) -> Extensions:
        return load_extensions(self.extensions)

    def host_names(self) -> list[str]:
        return [*HOST_NAMES, *self.extended().hosts]

    def locate(self, path: str) -> Path:
        """A path of the Monitor file, made absolute."""
        return self.file.parent / Path(path).expanduser()

    def typed_path(self) -> str:
        """The file as a person here would type it. Results travel, so it is kept short."""
        here = Path.cwd()
        return str(self.file.relative_to(here) if self.file.is_relative_to(here) else self.file)

    def command(self, words: str, *options: str) -> str:
        """A switchgate command on this Monitor, ready to type."""
        return f"`switchgate {words} {shlex.join([self.typed_path(), *options])}`"

    def whole_hash(self) -> str:
        return digest(self)

    def storage_hash(self) -> str:
        """Stands for the settings that decide what ingest stores."""
        stored: dict[str, Any] = self.traffic.model_dump(
            include={"category_field", "truth_field", "where", "columns", "transforms", "encoding"},
            exclude_defaults=True,
        )
        stored |= {"masked": True} if "corpus" in self.privacy.mask else {}
        return digest(stored, self.zero_retention, *self.extended().classifier_identity)
