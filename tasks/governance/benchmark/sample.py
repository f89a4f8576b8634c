"""A benchmark as a Run's sample: every example once, so that its cycles compare."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from switchgate.providers.catalog import resolve
from switchgate.schemas.category import UNCATEGORIZED, category_id
from switchgate.schemas.governance.example import Example
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.prompt import answer_bytes
from switchgate.schemas.rows import Draw, DrawText
from switchgate.schemas.run_modes import Benchmarked
from switchgate.schemas.sample import POOLED, BenchmarkUse, Sample, Stratum
from switchgate.stats.allocation import conversation_factor
from switchgate.store.home import Home
from switchgate.tasks.governance.benchmark.versions import examples_of, find_version
from switchgate.tasks.governance.journal import open_journal
from switchgate.tasks.sample.sampler import history_hashes, why_unsendable
from switchgate.tasks.sample.strata import OWN_STRATUM_PROMPTS, Drawn


def take_benchmark(home: Home, monitor: Monitor, seed: int) -> Drawn | None:
    if not isinstance(monitor, Benchmarked):
        return None
    journal = open_journal(home, monitor.name)
    version = find_version(journal, monitor.benchmark)
    examples, set_aside = _sendable(examples_of(journal, version), monitor)
    counts, critical = Counter(one.category for one in examples), monitor.contract.critical
    own = {*critical, *(id_ for id_, count in counts.items() if count >= OWN_STRATUM_PROMPTS)}
    draws = [_draw(at, one, version.label, own) for at, one in enumerate(examples)]
    ids = sorted({draw.stratum for draw in draws})
    sample = Sample(
        requested=len(draws),
        seed=seed,
        strata=[_stratum(id_, draws, id_ in critical) for id_ in ids],
        set_aside=set_aside,
        monitor_hash=monitor.whole_hash(),
        benchmark=BenchmarkUse(
            name=version.benchmark, version=version.version, cycle=monitor.cycle
        ),
    )
    prompts = (msgspec.json.encode(one.prompt).decode() for one in examples)
    texts = [DrawText(draw=at, prompt=prompt, output=None) for at, prompt in enumerate(prompts)]
    return Drawn(sample, draws, texts)


def _sendable(
    examples: Sequence[Example], monitor: Benchmarked
) -> tuple[list[Example], dict[str, int]]:
    """The scope may have narrowed since the benchmark was made, and what it excludes stays home."""
    models = [resolve(monitor, name) for name in (monitor.run.control, *monitor.run.candidates)]
    excluded = {category_id(name) for name in monitor.traffic.exclude_categories}
    reasons = [
        "is of an excluded category"
        if one.category in excluded
        else why_unsendable(one.prompt, models)
        for one in examples
    ]
    kept = [one for one, reason in zip(examples, reasons, strict=True) if not reason]
    return kept, dict(Counter(filter(None, reasons)))


def _draw(number: int, example: Example, label: str, own: set[str | None]) -> Draw:
    *earlier, whole = history_hashes(example.prompt)
    category = example.category or UNCATEGORIZED
    return Draw(
        draw=number,
        stratum=category if category in own else POOLED,
        category=category,
        spare=False,
        record=example.id,
        source=f"the benchmark {label}",
        line=None,
        conversation=example.conversation,
        messages_hash=whole,
        earlier_hashes=earlier,
        logged_input_tokens=None,
        logged_output_tokens=None,
        logged_output_bytes=answer_bytes(example.answer) if example.answer else None,
        logged_latency_ms=None,
    )


def _stratum(id_: str, draws: Sequence[Draw], critical: bool) -> Stratum:
    own = [draw for draw in draws if draw.stratum == id_]
    return Stratum(
        id=id_,
        critical=critical,
        share=len(own) / len(draws),
        available=len(own),
        # A reserve is evidence for a switch, which this Run cannot give.
        required=0,
        size=len(own),
        conversation_factor=conversation_factor(own),
    )
