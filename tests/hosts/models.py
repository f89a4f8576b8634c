"""Models and requests, made as a Monitor file would make them."""

import json

from switchgate.providers.catalog import resolve
from switchgate.providers.requests import write_request
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.prompt import Prompt

HELLO = [{"role": "user", "content": "Hello"}]


def model_of(name="it", **entry):
    settings = {
        "name": "test",
        "file": "monitor.toml",
        "traffic": {"paths": ["log.jsonl"]},
        "models": {name: entry} if entry else {},
        "run": {"control": name},
        "contract": {"min_savings": 0.2, "monthly_volume": 1},
        "budget": {"run_ceiling_usd": 1},
    }
    return resolve(Monitor.model_validate(settings), name)


def written(model, messages=HELLO, tools=(), **settings):
    """The body that would be sent, and the changes that would be reported."""
    request = write_request(model, Prompt(messages, list(tools), settings))
    return json.loads(request.body), request.changes
