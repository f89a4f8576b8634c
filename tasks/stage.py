"""The Prefect settings that every stage's task shares."""

import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, ParamSpec, TypeVar
from urllib.parse import quote

import httpx
from prefect import Task, get_client
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.settings import temporary_settings

from switchgate.schemas.errors import SwitchgateError
from switchgate.store.trouble import storage_trouble

P = ParamSpec("P")
R = TypeVar("R")

RETRY_DELAYS_SECONDS = [1.0, 10.0]
HOME_PAGE_VARIABLE = "SWITCHGATE_HOME_PAGE"


def stage(function: Callable[P, R]) -> Task[P, R]:
    """Make a retryable task of a function that can run twice with no harm."""
    return Task(
        function,
        name=function.__name__.replace("_", " "),
        task_run_name=function.__name__.replace("_", " "),
        retries=len(RETRY_DELAYS_SECONDS),
        retry_delay_seconds=RETRY_DELAYS_SECONDS,
        retry_condition_fn=_may_recover,
        # Our own keys give idempotence; Prefect's would serve stale content for a file that grew.
        cache_policy=NO_CACHE,
        persist_result=False,
    )


def _may_recover(_task: Task[..., Any], _run: TaskRun, state: State[Any]) -> bool:
    """Bad input, a refusal, a pause and a full disk would only come out the same way again."""
    return not (isinstance(state.data, SwitchgateError) or storage_trouble(state.data))


def without_retries() -> AbstractContextManager[object]:
    """Prefect's client would otherwise retry each request to a lost server for a minute."""
    return temporary_settings({"client.max_retries": 0})


def has_lost_server() -> bool:
    with without_retries(), get_client(sync_client=True) as client:
        return isinstance(client.api_healthcheck(), httpx.TransportError)


def publish(content: str | list[dict[str, str]], key: str | None, title: str) -> None:
    """Markdown, or the rows of a table. All is stored already, so a lost server is no fault."""
    if has_lost_server():
        return
    if isinstance(content, str):
        create_markdown_artifact(_for_prefect(content), key, title)
    else:
        rows = [{name: _for_prefect(cell) for name, cell in row.items()} for row in content]
        create_table_artifact(rows, key, title)


def _for_prefect(markdown: str) -> str:
    """Prefect has no mentions or references to guard against, and people copy ids from it."""
    return re.sub("(?<=[@#])\u2060", "", markdown)


def link_to(page: str, words: str) -> str:
    """A line of Markdown, where `serve` has a home page from which that report can be opened."""
    home = os.environ.get(HOME_PAGE_VARIABLE)
    return f"[{words}]({home}/{quote(page)}) · [All Monitors]({home}/)\n\n" if home else ""


def artifact_key(monitor_name: str, kind: str) -> str:
    """Prefect shows artifacts of one key as versions, so a Monitor's keys hold its history."""
    return re.sub(r"[^a-z0-9]+", "-", f"{monitor_name.lower()}-{kind}").strip("-")
