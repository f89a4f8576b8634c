"""Adds a Monitor's new traffic to its corpus."""

import glob
import json
from collections.abc import Iterator
from datetime import datetime
from functools import reduce
from pathlib import Path
from uuid import uuid4

import msgspec
from sqlmodel import col, delete

from switchgate.schemas.base import Json, digest
from switchgate.schemas.corpus import CLASSIFIER_VERSION, NO_SYSTEM_PROMPT, PART
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.prompt import SYSTEM_ROLES, Prompt, split_system, text_of
from switchgate.schemas.tables import MonitorRow, PartRow
from switchgate.store.corpus import open_corpus
from switchgate.store.files import write_parquet
from switchgate.store.home import Home
from switchgate.store.monitors import register


def ingest_traffic(
    home: Home, monitor: Monitor, *, reingest: bool = False, drop_missing: bool = False
) -> None:
    generation = register(home, monitor).generation + reingest
    stored = open_corpus(home, monitor.name).scan().select("key").collect()["key"]
    known = set() if reingest else set(stored)
    rows = [row for row in _rows(monitor) if row["key"] not in known]
    if not rows and not known:
        raise InputError("The traffic holds no model calls. Check [traffic] paths.")
    if not rows:
        return
    path = f"corpora/{monitor.name}/{generation}/part-{uuid4().hex}.parquet"
    write_parquet(home.artifact(path), PART, rows)
    with home.session() as session:
        session.get_one(MonitorRow, monitor.name).generation = generation
        if reingest:
            session.exec(delete(PartRow).where(col(PartRow.monitor) == monitor.name))
        session.add(
            PartRow(
                monitor=monitor.name,
                path=path,
                rows=len(rows),
                classifier_version=CLASSIFIER_VERSION,
                storage_hash=monitor.storage_hash(),
            )
        )


def _rows(monitor: Monitor) -> Iterator[Json]:
    for pattern in monitor.traffic.paths:
        for path in sorted(glob.glob(str(monitor.locate(pattern)))):  # noqa: PTH207
            for number, text in enumerate(Path(path).read_bytes().splitlines(), 1):
                place = {"source": Path(path).name, "line": number}
                yield _row(json.loads(text), monitor) | place | {"key": digest(place)}


def _row(line: Json, monitor: Monitor) -> Json:
    request, response = line.get("request") or line, line.get("response") or {}
    messages = request["messages"]
    output = response["choices"][0]["message"] if response.get("choices") else None
    if request is line and messages[-1]["role"] == "assistant":
        *messages, output = messages
    settings = {k: v for k, v in request.items() if k not in ("model", "messages", "tools")}
    prompt = Prompt(messages, request.get("tools") or [], {} if request is line else settings)
    system, turns = split_system(messages)
    system_text = "\n\n".join(text_of(message["content"]) for message in system)
    usage = response.get("usage") or {}
    steps = (monitor.traffic.category_field or "").split(".")
    parts = [p for m in messages if isinstance(m.get("content"), list) for p in m["content"]]
    return {
        "fingerprint": digest(request, line.get("id")),
        "timestamp": line.get("timestamp") and datetime.fromisoformat(line["timestamp"]),
        "reason": "media" if any(part["type"] != "text" for part in parts) else None,
        "trace_id": line.get("trace_id"),
        "conversation_id": line.get("conversation_id"),
        "requested_model": request.get("model"),
        "served_model": response.get("model"),
        "label": reduce(lambda value, step: (value or {}).get(step), steps, line),
        "system_prompt_id": digest(system_text)[:8] if system else NO_SYSTEM_PROMPT,
        "system_separate": not any(turn["role"] in SYSTEM_ROLES for turn in turns),
        "has_output": output is not None,
        "output_bytes": output and len(text_of(output.get("content")).encode()),
        "input_tokens": usage.get("prompt_tokens"),
        "output_tokens": usage.get("completion_tokens"),
        "system_prompt": system_text or None,
        "last_user": text_of(next(m for m in turns[::-1] if m["role"] == "user")["content"]),
        "prompt": msgspec.json.encode(prompt).decode(),
        "output": json.dumps(output) if output and not monitor.zero_retention else None,
    }
