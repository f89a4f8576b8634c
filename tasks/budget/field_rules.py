"""Before any money is spent: does each field rule name a field of this traffic's answers?"""

from collections.abc import Iterable

import polars as pl

from switchgate.schemas.errors import InputError
from switchgate.schemas.field_rules import ANY
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.prompt import Prompt, read_message
from switchgate.schemas.wording import first_few, printable
from switchgate.store.corpus import Corpus
from switchgate.store.scope import in_scope
from switchgate.tasks.engine.unused_rules import UnusedRules, nearest

# Of the logged answers, so many are read, and as many again of those that hold a rule's last name.
ANSWERS_READ = 200
TEXTS = ("output", "truth")


def unconfirmed_rules(corpus: Corpus, monitor: Monitor, prompts: Iterable[Prompt]) -> list[str]:
    """Those that only the Run's own answers can bear out. One that is plainly a slip raises."""
    rules = monitor.contract.fields
    unused = UnusedRules(rules)
    for prompt in prompts if unused.paths else ():
        unused.see_request(prompt)
    records = in_scope(corpus, monitor).select(TEXTS)
    for name in dict.fromkeys(["", *map(_last_name, unused.paths)]):
        if unused.paths:
            _read(records, unused, holding=name)
    faults = [
        f'{monitor.file}: contract.fields has a rule for "{path}", and no answer has such a '
        f"field. {_advice(path, unused.names)}"
        for path in unused.paths
        # A field that only a candidate writes is in no log, and all one can do is to ignore it.
        if unused.names and (rules[path] != "ignore" or nearest(path, unused.names))
    ]
    if faults:
        raise InputError("\n".join(faults))
    return unused.paths


def _last_name(path: str) -> str:
    return next((one for one in path.split(".")[::-1] if one != ANY and not one.isdecimal()), "")


def _read(records: pl.LazyFrame, unused: UnusedRules, holding: str) -> None:
    holds = pl.any_horizontal(pl.col(TEXTS).str.contains(holding, literal=True))
    for answer, truth in (
        records.filter(holds).head(ANSWERS_READ).collect(engine="streaming").rows()
    ):
        if answer:
            unused.see_answer(read_message(answer))
        if truth:
            unused.see_truth(truth)


def _advice(path: str, names: set[str]) -> str:
    if name := nearest(path, names):
        return f'Did you mean "{name}"?'
    return f"Known: {printable(first_few(sorted(names), 20))}."
