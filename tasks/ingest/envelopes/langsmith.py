"""LangSmith runs, from the API, a bulk export or the SDK's uploads."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.langchain import CACHE_WRITES, cache_read
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall, has_any
from switchgate.tasks.ingest.values import as_text, as_usage, at, dicts, first, without

THREADS = [f"extra.metadata.{name}" for name in ("thread_id", "session_id", "conversation_id")]


def _unbundle(entry: Json) -> list[Any] | None:
    if children := dicts(entry.get("child_runs")):
        return [without(entry, "child_runs"), *children]
    if uploads := dicts(entry.get("post")) + dicts(entry.get("patch")):
        runs: dict[str, Json] = {}
        for upload in uploads:
            given = {name: value for name, value in upload.items() if value}
            runs.setdefault(as_text(upload.get("id")), {}).update(given)
        return list(runs.values())
    return dicts(entry.get("runs")) or None


def _read(run: Json) -> LoggedCall | None:
    if as_text(run["run_type"]).lower() != "llm":
        return None
    usage = first(run, "outputs.usage_metadata", "extra.metadata.usage_metadata")
    return LoggedCall(
        requests=[run.get("inputs"), at(run, "extra.invocation_params")],
        replies=[run.get("outputs")],
        failed=bool(run.get("error")),
        requested_model=at(run, "extra.metadata.ls_model_name"),
        usage=as_usage(
            at(usage, "input_tokens") or run.get("prompt_tokens"),
            cache_read(usage),
            at(usage, "output_tokens") or run.get("completion_tokens"),
            at(usage, CACHE_WRITES),
        ),
        started=run.get("start_time"),
        ended=run.get("end_time"),
        call_id=run.get("id"),
        conversation_id=first(run, *THREADS),
        platform="langsmith",
        # LangSmith calls a project a session, and needs its id to take feedback.
        project_id=run.get("session_id"),
        trace_id=first(run, "trace_id", "id"),
        span_id=run.get("id"),
        parent_id=run.get("parent_run_id"),
    )


ENVELOPE = Envelope(
    has_any("run_type"),
    _read,
    'a LangSmith export with no run of type "llm". Export those, not only root runs',
    _unbundle,
)
