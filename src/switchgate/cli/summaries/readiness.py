"""Readiness, for people."""

import json
from collections.abc import Iterator

from rich.console import RenderableType

from switchgate.cli.terminal import line, table
from switchgate.schemas.base import Json
from switchgate.schemas.privacy import NOT_LOOKED_FOR, holding
from switchgate.schemas.prompt import pieces_of
from switchgate.schemas.readiness import CheckedLogs, Readiness
from switchgate.schemas.wording import counted, percent

MAX_ROWS = 8
SHOWN_OF_EACH_END = 400


def readiness_summary(found: Readiness) -> Iterator[RenderableType]:
    headline = f"{found.replayable:,} of {counted(found.records, 'record')} can be replayed"
    yield line(headline, "bold") + line(f"  ({', '.join(found.formats)})", "dim")
    yield line(_fates(found))
    if (scope := found.scope) and scope.records < found.records:
        share = f"{counted(scope.records, 'record')} ({percent(scope.share)})"
        yield line(f"In scope: {share}, of which {scope.replayable:,} can be replayed.")
    for section in (_coverage, _exclusions, _malformed, _models, _system_prompts, _warnings):
        if pieces := list(section(found)):
            yield from (line(), *pieces)


def check_summary(found: CheckedLogs) -> Iterator[RenderableType]:
    yield from readiness_summary(found)
    yield from (line(), line("Personal data", "bold"))
    if held := holding(found.personal_data, "record"):
        yield line(f"  {held}.", "yellow")
        yield line("  mask, under [privacy] in a Monitor, keeps them from judges and reports.")
    else:
        yield line("  No e-mail address, phone number, card number, IBAN or API key was found.")
    yield line(f"  {NOT_LOOKED_FOR}")
    for record in found.shown:
        yield from (line(), *_conversation(record))


def _conversation(record: Json) -> Iterator[RenderableType]:
    fate = f"excluded as {', '.join(record['reasons'])}" if record["reasons"] else "replayable"
    model = record["served_model"] or record["requested_model"] or "no model named"
    yield line(record["source"], "bold") + line(f"  {model}, {fate}")
    tools = (tool.get("function") or tool.get("custom") or {} for tool in record["tools"])
    rows = [(message["role"], _said(message)) for message in record["messages"]]
    beside = {
        "tools": ", ".join(str(tool.get("name")) for tool in tools),
        "settings": record["settings"] and json.dumps(record["settings"], ensure_ascii=False),
        "not sent": ", ".join(record["left_out"]),
        "warnings": ", ".join(record["flags"]),
        "logged answer": _said(record["output"]) if record["output"] else "none that is usable",
    }
    rows += [(name, text) for name, text in beside.items() if text]
    yield table(["", ""], [(line(name, "dim"), _shortened(text)) for name, text in rows])


def _said(message: Json) -> str:
    text, calls = pieces_of(message)
    return "\n".join(filter(None, [text, *(f"calls {name}({given})" for name, given in calls)]))


def _shortened(text: str) -> str:
    if (left_out := len(text) - 2 * SHOWN_OF_EACH_END) < SHOWN_OF_EACH_END:
        return text
    middle = f"[{left_out:,} more characters, which --records prints]"
    return f"{text[:SHOWN_OF_EACH_END]}\n{middle}\n{text[-SHOWN_OF_EACH_END:]}"


def _fates(found: Readiness) -> str:
    others = {
        "repeating a call": found.duplicates,
        "malformed": found.malformed,
        "without a model call": found.not_model_calls,
        "filtered out": found.filtered,
    }
    listed = "".join(f", {count:,} {fate}" for fate, count in others.items() if count)
    entries = counted(found.lines, "entry", "entries")
    return f"Read {entries}: {counted(found.records, 'record')}{listed}."


def _coverage(found: Readiness) -> Iterator[RenderableType]:
    shares = found.coverage
    unwritable = (
        "" if shares.trace_identity == 1 else "; outcomes of the rest cannot be written back"
    )
    rows = [
        ("structural", shares.structural, "records can be replayed"),
        ("trace identity", shares.trace_identity, f"records have a trace id{unwritable}"),
        ("tool schema", shares.tool_schema, "records that call tools define them all"),
        ("production output", shares.production_output, "replayable records have a usable answer"),
    ]
    yield line("Coverage", "bold")
    yield table(
        ["figure", ">share", "of"], [(name, percent(share), means) for name, share, means in rows]
    )


def _exclusions(found: Readiness) -> Iterator[RenderableType]:
    if found.advice:
        yield line("Excluded", "bold")
    for advice in found.advice:
        own = found.excluded.get(advice.reason, 0)
        more = f" (and {advice.records - own:,} counted above)" if advice.records > own else ""
        yield line(f"  {own:,} {advice.reason}", "yellow") + line(f"{more}: {advice.means}")
        yield line(f"    See {advice.example}. {advice.fix}")


def _malformed(found: Readiness) -> Iterator[RenderableType]:
    if shown := found.malformed_lines[:MAX_ROWS]:
        yield line(_title("Malformed", len(shown), found.malformed), "bold")
        yield from (line(f"  {bad.source}: {bad.cause}.") for bad in shown)


def _models(found: Readiness) -> Iterator[RenderableType]:
    shown = found.models[:MAX_ROWS]
    rows = [(f"{m.records:,}", f"{m.replayable:,}", m.filter or "(not logged)") for m in shown]
    yield line(_title("Models", len(shown), found.distinct_models), "bold")
    yield table([">records", ">replayable", "filter for the Monitor"], rows)


def _system_prompts(found: Readiness) -> Iterator[RenderableType]:
    shown = found.system_prompts[:MAX_ROWS]
    rows = [
        (f"{p.records:,}", f"{p.replayable:,}", p.filter, (p.opening or "")[:40]) for p in shown
    ]
    yield line(_title("System prompts", len(shown), found.distinct_system_prompts), "bold")
    yield table([">records", ">replayable", "filter for the Monitor", "begins"], rows)
    if found.distinct_system_prompts > MAX_ROWS:
        yield line("  If these are one template, declare it as system_prompt_pattern.")


def _warnings(found: Readiness) -> Iterator[RenderableType]:
    for warning in found.warnings:
        yield line("Warning: ", "bold yellow") + line(warning.message)


def _title(name: str, shown: int, total: int) -> str:
    return name if shown == total else f"{name} ({shown} of {total:,})"
