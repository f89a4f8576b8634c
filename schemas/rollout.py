"""What production must do to serve a switch as it was tested. It names key variables, not keys."""

from switchgate.schemas.base import Json, Shape
from switchgate.schemas.monitor import PromptEdit

# By a model's name, its share of the calls.
Split = dict[str, float]


class Target(Shape):
    """One model, and what a call to it must hold."""

    host: str
    base_url: str
    model: str
    api: str | None
    api_version: str | None
    region: str | None
    project: str | None
    api_key_env: str | None
    headers_env: dict[str, str]
    # These replace the request's own.
    parameters: Json
    extra_body: Json
    # The request's settings that the Run had to leave out.
    dropped: list[str]
    # Null where each request's own cap stands.
    max_output_tokens: int | None
    system_prompt: str | None
    system_prompt_edits: list[PromptEdit]


class Routing(Shape):
    default: Split
    categories: dict[str, Split] = {}


class Rollout(Routing):
    run_id: str
    monitor: str
    candidate: str
    control: str
    # Of the traffic that the verdict lets move.
    share: float
    # What must go to one model as a whole: "call", or an agent's "task".
    unit: str
    approved_by: str | None
    models: dict[str, Target]
    way_back: Routing
    # What no configuration can do for the team.
    notes: list[str]
