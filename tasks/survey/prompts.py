"""Sorts all the system prompts of some logs into families, each of which a filter can keep.

Templates are learned from a sample. Every prompt is then matched by the very regular expression
that a Monitor would hold, so that a use and its Monitor's scope are the same calls.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from switchgate.schemas.corpus import NO_SYSTEM_PROMPT, TEMPLATE
from switchgate.schemas.survey import PromptKind, UsePrompt
from switchgate.tasks.ingest.corpus.rows import system_prompt_id
from switchgate.tasks.survey.grouping import Version, templates_of
from switchgate.tasks.survey.reading import Chunk
from switchgate.tasks.survey.template import Template

# A round takes this many prompts by each of three measures: calls, tokens and chance.
SAMPLED = 120
# Each further round learns from the prompts that fitted nothing.
ROUNDS = 3
MOST_FAMILIES = 100
# Among more lone prompts than this, one is a use only if it has this share of calls or tokens.
FEW_LONE_PROMPTS = 20
NOTABLE_SHARE = 0.005


@dataclass
class Family:
    kind: PromptKind
    template: Template | None = None
    regex: str = ""
    # Narrower families, some of whose prompts this one's regex matches too.
    gives_way_to: set[str] = field(default_factory=set, compare=False)

    def described(self, versions: int) -> UsePrompt:
        kind = "template" if self.kind == "fixed" and versions > 1 else self.kind
        pattern = str(self.template) if self.template else None
        return UsePrompt(kind=kind, pattern=pattern, versions=versions)

    def filter(self, versions: int) -> dict[str, str]:
        if self.kind == "none":
            return {"system_prompt": NO_SYSTEM_PROMPT}
        if self.kind == "fixed" and versions == 1:
            return {"system_prompt": system_prompt_id(str(self.template))}
        others = "".join(f"(?!{regex[2:]})" for regex in sorted(self.gives_way_to))
        return {"system_prompt": TEMPLATE, "system_prompt_pattern": rf"\A{others}{self.regex[2:]}"}


@dataclass(frozen=True)
class Families:
    # The first is that of calls without a system prompt.
    listed: list[Family]
    # For each chunk, the `family` of each `prompt`, as its place in that list.
    members: list[pl.DataFrame]


def find_families(chunks: list[Chunk]) -> Families:
    weights, sample = _weights(chunks), list[Version]()
    unplaced, notable = weights, set[str]()
    found = Families([], [])
    for _ in range(ROUNDS):
        for text, calls, share in _sample(chunks, unplaced):
            sample.append(Version(text, calls))
            notable |= {text} if share >= NOTABLE_SHARE and calls > 1 else set()
        listed = _learned(sorted(set(sample)), notable)
        if listed == found.listed:
            break
        found = Families(listed, [_matched(chunk, listed) for chunk in chunks])
        varied = pl.concat(found.members).filter(family=len(listed) - 1)
        if (unplaced := weights.join(varied, "prompt", "semi")).is_empty():
            break
    return found


def _weights(chunks: list[Chunk]) -> pl.DataFrame:
    """For each prompt, its calls, and the larger of its shares of all calls and all tokens."""
    calls = pl.scan_parquet([chunk.calls for chunk in chunks], glob=False).drop_nulls("prompt")
    sums = calls.group_by("prompt").agg(calls=pl.len(), tokens=(pl.col("input") + 1).sum())
    shares = (pl.col(name) / pl.col(name).sum() for name in ("calls", "tokens"))
    return sums.collect().with_columns(share=pl.max_horizontal(shares))


def _sample(chunks: list[Chunk], weights: pl.DataFrame) -> Iterator[tuple[str, int, float]]:
    # A prompt is known by a hash, whose order is as good as chance and the same each time.
    orders = (["calls", "prompt"], ["tokens", "prompt"], ["prompt"])
    chosen = pl.concat(weights.top_k(SAMPLED, by=order) for order in orders).unique("prompt")
    for chunk in chunks:
        if chosen.is_empty():
            return
        found = pl.read_parquet(chunk.prompts, glob=False).join(chosen, "prompt")
        chosen = chosen.join(found, "prompt", "anti")
        yield from found.select("text", "calls", "share").rows()


def _learned(sample: list[Version], notable: set[str]) -> list[Family]:
    """The narrowest first, since a prompt belongs to the first that it matches."""
    groups = list(templates_of(sample))
    if sum(len(versions) == 1 for _, versions in groups) > FEW_LONE_PROMPTS:
        groups = [one for one in groups if len(one[1]) > 1 or one[1][0].text in notable]
    groups.sort(key=lambda group: -sum(version.calls for version in group[1]))
    examples = {template: versions[0].text for template, versions in groups[:MOST_FAMILIES]}
    narrowest = sorted(examples, key=lambda template: (-template.size, template.pieces))
    families = [_family(template, examples[template], sample) for template in narrowest]
    return [Family("none"), *families, Family("varied", regex=r"\A.")]


def _family(template: Template, example: str, sample: list[Version]) -> Family:
    short = template.short_regex(example)
    matches = re.compile(short, re.DOTALL).match
    is_loose = any(matches(text) and template.fillings(text) is None for text, _ in sample)
    kind: PromptKind = "template" if template.pieces[1:] else "fixed"
    return Family(kind, template, template.regex() if is_loose else short)


def _matched(chunk: Chunk, listed: list[Family]) -> pl.DataFrame:
    prompts = pl.read_parquet(chunk.prompts, glob=False)
    tests = [(at, re.compile(one.regex, re.DOTALL).match) for at, one in enumerate(listed) if at]
    matched = [tuple([at for at, test in tests if test(text)]) for text in prompts["text"]]
    for own, *wider in set(matched):
        for place in wider:
            listed[place].gives_way_to.add(listed[own].regex)
    places = pl.Series("family", [places[0] for places in matched], pl.UInt8)
    return prompts.select("prompt").with_columns(places)
