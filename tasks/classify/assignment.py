"""Each record's category, kept beside its part so that changing the rules needs no reingest."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.parquet as pq

from switchgate.schemas.category import UNCATEGORIZED, category_id
from switchgate.schemas.corpus import ASSIGNMENTS
from switchgate.schemas.monitor import CategoryRule, Monitor
from switchgate.schemas.tables import PartRow
from switchgate.store.corpus import Corpus, open_corpus
from switchgate.store.files import parquet_writer
from switchgate.store.home import Home
from switchgate.store.scope import assignments_path

BATCH_ROWS = 4096

# From a record's log label and its last user turn.
Categorizer = Callable[[str | None, str | None], str]


def classify_corpus(home: Home, monitor: Monitor) -> Corpus:
    """The stored corpus, with every part's categories in place for today's rules."""
    corpus = open_corpus(home, monitor.name)
    for part in corpus.parts:
        if not assignments_path(corpus, part, monitor).exists():
            _classify_part(corpus, part, monitor)
    return corpus


def categorizer(monitor: Monitor) -> Categorizer:
    """The first declared category that matches, critical ones first; else the log's label."""
    ordered = sorted(monitor.categories, key=lambda id_: id_ not in monitor.contract.critical)
    rules = [(id_, *_tests(id_, monitor.categories[id_])) for id_ in ordered]

    def category_of(label: str | None, last_user: str | None) -> str:
        logged = category_id(label or "")
        for id_, wanted, pattern in rules:
            if logged == wanted or (pattern and pattern.search(last_user or "")):
                return id_
        return logged or UNCATEGORIZED

    return category_of


def _tests(id_: str, rule: CategoryRule) -> tuple[str | None, re.Pattern[str] | None]:
    label = rule.label or (None if rule.match else id_)
    return label and category_id(label), re.compile(rule.match) if rule.match else None


def _classify_part(corpus: Corpus, part: PartRow, monitor: Monitor) -> None:
    category_of = categorizer(monitor)
    needs_text = any(rule.match for rule in monitor.categories.values())
    columns = ["label", "last_user"] if needs_text else ["label"]
    with (
        corpus.home.artifact(part.path).open("rb") as file,
        parquet_writer(assignments_path(corpus, part, monitor), ASSIGNMENTS) as writer,
    ):
        for batch in pq.ParquetFile(file).iter_batches(BATCH_ROWS, columns=columns):
            ids = [category_of(row["label"], row.get("last_user")) for row in batch.to_pylist()]
            writer.write_table(pa.table({"category": ids}, schema=ASSIGNMENTS))
