"""Gives each record its category, and tells which categories a contract may name.

A part's categories are kept beside it, so that changing the rules needs no reingest. A contract may
name those that are declared, and those that a person has activated.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

import polars as pl
import pyarrow as pa
from sqlmodel import select
from upath import UPath

from switchgate.schemas.category import UNCATEGORIZED, Category, Origin, category_id
from switchgate.schemas.corpus import ASSIGNMENTS
from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.extension import load_extensions
from switchgate.schemas.monitor import CategoryRule, Monitor
from switchgate.schemas.outside_code import call_outside, name_of
from switchgate.schemas.pattern import UserPattern
from switchgate.schemas.prompt import pieces_of, read_message
from switchgate.schemas.snapshot import CategoryRules
from switchgate.schemas.tables import ActivationRow, PartRow
from switchgate.store.corpus import Corpus, open_corpus
from switchgate.store.discoveries import discovered_ids, discovery_paths, read_discovery
from switchgate.store.files import parquet_reader, parquet_writer
from switchgate.store.home import Home
from switchgate.store.monitors import register
from switchgate.store.scope import REPLAYABLE, assignments_paths, in_scope

if TYPE_CHECKING:
    from switchgate.tasks.classify.clusters import Clusters

BATCH_ROWS = 4096


def classify_corpus(home: Home, monitor: Monitor) -> Corpus:
    """The stored corpus, with every part's categories in place for today's rules."""
    corpus = open_corpus(home, monitor.name)
    places = zip(corpus.parts, assignments_paths(corpus, monitor), strict=True)
    pending = [(part, path) for part, path in places if not path.exists()]
    if pending:
        classifier = Classifier(home, rules_of(home, monitor))
        for part, path in pending:
            _classify_part(corpus, part, path, classifier)
    return corpus


def rules_of(home: Home, monitor: Monitor) -> CategoryRules:
    """Critical categories are tried first."""
    ordered = sorted(monitor.categories, key=lambda id_: id_ not in monitor.contract.critical)
    return CategoryRules(
        declared={id_: monitor.categories[id_] for id_ in ordered},
        extensions=monitor.extensions if monitor.extended().categorizers else [],
        discoveries=discovery_paths(home, monitor.name),
        excluded=[*map(category_id, monitor.traffic.exclude_categories)],
    )


class Classifier:
    """The first declared category; else an extension's; else the label; else a cluster."""

    def __init__(self, home: Home, rules: CategoryRules) -> None:
        self._declared = [
            (id_, *_tests(id_, rule), {*rule.tools}) for id_, rule in rules.declared.items()
        ]
        self._outside = load_extensions(rules.extensions).categorizers
        self._discoveries = _discoveries(home, rules.discoveries)
        matches = any(rule.match for rule in rules.declared.values())
        self.needs_text = bool(matches or self._outside or self._discoveries)
        self.needs_answers = any(rule.tools for rule in rules.declared.values())

    def categories(
        self,
        labels: Sequence[str | None],
        texts: Sequence[str | None],
        answers: Sequence[str | None] = (),
    ) -> list[str]:
        """From each record's log label, its last user turn and, if it is known, its answer."""
        if not (self.needs_text or self.needs_answers):
            by_label = {label: self._by_rule(label, None, None) for label in set(labels)}
            return [by_label[label] for label in labels]
        ids = [self._by_rule(*record) for record in zip_longest(labels, texts, answers)]
        # The oldest clusters choose first, so that no record ever leaves one for a newer.
        for clusters in self._discoveries:
            ids = _joined(ids, texts, clusters)
        return ids

    def _by_rule(self, label: str | None, last_user: str | None, answer: str | None) -> str:
        logged = category_id(label or "")
        called = {name for name, _ in pieces_of(read_message(answer))[1]} if answer else set()
        for id_, wanted, pattern, tools in self._declared:
            if logged == wanted or tools & called or (pattern and pattern.is_in(last_user or "")):
                return id_
        for function in self._outside:
            culprit = f"The categorizer {name_of(function)}"
            if id_ := category_id(str(call_outside(culprit, function, label, last_user) or "")):
                return id_
        return logged or UNCATEGORIZED


def _tests(id_: str, rule: CategoryRule) -> tuple[str | None, UserPattern | None]:
    label = rule.label or (None if rule.match or rule.tools else id_)
    pattern = UserPattern(rule.match, f"The match of [categories.{id_}]") if rule.match else None
    return label and category_id(label), pattern


def _classify_part(corpus: Corpus, part: PartRow, path: UPath, classifier: Classifier) -> None:
    columns = [
        "label",
        *["last_user"] * classifier.needs_text,
        *["output"] * classifier.needs_answers,
    ]
    with (
        corpus.home.artifact(part.path).open("rb") as file,
        parquet_writer(path, ASSIGNMENTS) as writer,
    ):
        for batch in parquet_reader(file).iter_batches(
            BATCH_ROWS, columns=columns, use_threads=False
        ):
            read = batch.to_pydict()
            texts = read.get("last_user", [None] * len(batch))
            ids = classifier.categories(read["label"], texts, read.get("output", ()))
            writer.write_table(pa.table({"category": ids}, schema=ASSIGNMENTS))


def _joined(ids: list[str], texts: Sequence[str | None], clusters: "Clusters") -> list[str]:
    """The ids, with each uncategorized record in the cluster that takes it."""
    pending = {at: text for at, text in enumerate(texts) if text and ids[at] == UNCATEGORIZED}
    found = dict(zip(pending, clusters.assign([*pending.values()]), strict=True)) if pending else {}
    return [found.get(at) or id_ for at, id_ in enumerate(ids)]


def _discoveries(home: Home, paths: Sequence[str]) -> list["Clusters"]:
    if not paths:
        return []
    # scikit-learn takes a second to import, which a Monitor without clusters need not pay.
    from switchgate.tasks.classify.clusters import Clusters

    return [Clusters.from_arrays(read_discovery(home, path)) for path in paths]


def list_categories(home: Home, monitor: Monitor) -> list[Category]:
    """Every category that is declared, activated or found in scope, the largest first."""
    return categories_of(home, monitor, in_scope(classify_corpus(home, monitor), monitor))


def categories_of(home: Home, monitor: Monitor, scoped: pl.LazyFrame) -> list[Category]:
    """The same, for a caller that already has the records in scope."""
    return sorted(_categories(home, monitor, scoped), key=lambda one: (-one.records, one.id))


def activate_category(home: Home, monitor: Monitor, name: str, person: str) -> Category:
    """Activating twice changes nothing: the first person stays on the record."""
    if not person.strip():
        raise InputError("An activation needs the name of the person who makes it: --by NAME.")
    register(home, monitor)
    id_ = category_id(name)
    known = {category.id: category for category in list_categories(home, monitor)}
    if id_ not in known:
        raise InputError(f'The ingested traffic has no category "{name}". {suggest(id_, known)}')
    if known[id_].status == "proposed":
        with home.session() as session:
            row = ActivationRow(monitor=monitor.name, category=id_, activated_by=person.strip())
            session.add(row)
    return next(category for category in list_categories(home, monitor) if category.id == id_)


def _categories(home: Home, monitor: Monitor, records: pl.LazyFrame) -> Iterator[Category]:
    tallies = records.group_by("category").agg(pl.len(), REPLAYABLE.sum()).collect()
    counts = {id_: (total, replayable) for id_, total, replayable in tallies.iter_rows()}
    whole = sum(total for total, _ in counts.values())
    activations = _activations(home, monitor)
    origins: dict[str, Origin] = {UNCATEGORIZED: "none"}
    origins |= dict.fromkeys(discovered_ids(home, monitor.name), "discovered")
    for id_ in {*counts, *monitor.categories, *activations}:
        total, replayable = counts.get(id_, (0, 0))
        declared, activation = id_ in monitor.categories, activations.get(id_)
        yield Category(
            id=id_,
            origin="declared" if declared else origins.get(id_, "label"),
            status="active" if declared or activation else "proposed",
            critical=id_ in monitor.contract.critical,
            records=total,
            replayable=replayable,
            share=total / whole if whole else 0.0,
            activated_by=activation.activated_by if activation else None,
            activated_at=activation.activated_at if activation else None,
        )


def _activations(home: Home, monitor: Monitor) -> dict[str, ActivationRow]:
    with home.session() as session:
        rows = session.exec(select(ActivationRow).where(ActivationRow.monitor == monitor.name))
        return {row.category: row for row in rows}
