"""A corpus as a Run sees it: each record with its category, and those that the filters keep."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

import polars as pl
import pyarrow as pa
from upath import UPath

from switchgate.schemas.base import digest
from switchgate.schemas.category import category_id
from switchgate.schemas.corpus import ASSIGNMENTS, TEMPLATE
from switchgate.schemas.monitor import Monitor, Traffic
from switchgate.schemas.pattern import UserPattern
from switchgate.schemas.run_modes import MovedTraffic
from switchgate.schemas.tables import PartRow
from switchgate.store.corpus import Corpus
from switchgate.store.discoveries import discovery_paths
from switchgate.store.files import write_parquet

REPLAYABLE = pl.col("reason").is_null()
TEMPLATE_VERSIONS = pa.schema([pa.field("id", pa.string())])


def assignments_paths(corpus: Corpus, monitor: Monitor) -> list[UPath]:
    """Where each part's categories under the Monitor's present rules are kept."""
    clusters = discovery_paths(corpus.home, monitor.name)
    declared = list(monitor.categories.items()), monitor.contract.critical
    rules = digest(*declared, *clusters, *monitor.extended().categorizer_identity)[:16]
    paths = (corpus.home.artifact(part.path) for part in corpus.parts)
    return [path.parent / "categories" / f"{path.stem}.{rules}.parquet" for path in paths]


def categorized(corpus: Corpus, monitor: Monitor) -> pl.LazyFrame:
    """Every record, with its `category` and its `model`. The classify stage must have run."""
    paths = [str(path) for path in assignments_paths(corpus, monitor)]
    categories = (
        pl.scan_parquet(paths, glob=False, hive_partitioning=False)
        if paths
        else pl.DataFrame(ASSIGNMENTS.empty_table()).lazy()
    )
    assumed = pl.lit(monitor.traffic.assume_model, pl.String)
    return pl.concat([corpus.scan(), categories], how="horizontal").with_columns(
        model=pl.coalesce("served_model", "requested_model", assumed)
    )


def in_scope(corpus: Corpus, monitor: Monitor) -> pl.LazyFrame:
    """The records that the Monitor's filters keep, replayable or not."""
    filters = (*filters_of_use(corpus, monitor.traffic), *cuts_within_use(monitor.traffic))
    return categorized(corpus, monitor).filter(True, *filters)


def filters_of_use(corpus: Corpus, traffic: Traffic) -> Iterator[pl.Expr]:
    moved = traffic if isinstance(traffic, MovedTraffic) else MovedTraffic.model_construct()
    if traffic.model:
        is_served = pl.col("model").is_in([traffic.model, *moved.also_models])
        yield is_served | (pl.col("requested_model") == traffic.model)
    if wanted := traffic.system_prompt:
        ids = template_versions(corpus, traffic) if wanted == TEMPLATE else [wanted]
        yield pl.col("system_prompt_id").is_in([*ids, *moved.also_prompts])


def cuts_within_use(traffic: Traffic) -> Iterator[pl.Expr]:
    if isinstance(traffic, MovedTraffic) and traffic.only_records is not None:
        yield pl.col("key").is_in(traffic.only_records.split())
    if traffic.since:
        yield pl.col("timestamp") >= traffic.since
    if traffic.window is not None:
        yield pl.col("timestamp") >= datetime.now(UTC) - traffic.window
    if traffic.exclude_categories:
        yield ~pl.col("category").is_in([category_id(name) for name in traffic.exclude_categories])


def prompt_or_template(corpus: Corpus, traffic: Traffic) -> pl.Expr:
    """A record's system_prompt_id, with all the versions of a template as one."""
    is_version = pl.col("system_prompt_id").is_in(template_versions(corpus, traffic))
    folded = pl.when(is_version).then(pl.lit(TEMPLATE)).otherwise("system_prompt_id")
    return folded.alias("system_prompt_id")


def template_versions(corpus: Corpus, traffic: Traffic) -> list[str]:
    """The ids of the system prompts that match system_prompt_pattern, and so count as one."""
    if not (pattern := traffic.system_prompt_pattern):
        return []
    return sorted({id_ for part in corpus.parts for id_ in _versions_in(corpus, part, pattern)})


def _versions_in(corpus: Corpus, part: PartRow, pattern: str) -> list[str]:
    """Kept beside the part, so that its system prompts are read once and not every night."""
    path = corpus.home.artifact(part.path)
    kept = path.parent / "templates" / f"{path.stem}.{digest(pattern)[:16]}.parquet"
    if not kept.exists():
        prompts = Corpus(corpus.home, [part]).scan().select("system_prompt_id", "system_prompt")
        template = UserPattern(pattern, "The system_prompt_pattern of [traffic]", re.DOTALL)
        distinct = prompts.unique("system_prompt_id").collect().rows()
        matching = [id_ for id_, text in distinct if template.is_in(text or "")]
        write_parquet(kept, TEMPLATE_VERSIONS, [{"id": id_} for id_ in matching])
    return pl.read_parquet(kept.read_bytes())["id"].to_list()
