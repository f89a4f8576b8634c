"""A refusal for whoever filled in a form, who has fields and no command line."""

import json
import re
from collections.abc import Collection, Iterator, Sequence

from switchgate.schemas.notice import Refusal
from switchgate.tasks.report.markdown import TEMPLATES

COMMAND_WITH_MODE = re.compile(r"run `switchgate [^`]* --control-mode (\w+)`")
OPTION = re.compile(r"--(sample-size|confirm-size|seed) (\d+)")


def for_a_form(refusal: Refusal) -> Refusal:
    said = COMMAND_WITH_MODE.sub(r'set control_mode to "\1"', refusal.message)
    said = OPTION.sub(lambda found: f"{found[1].replace('-', '_')} = {found[2]}", said)
    return refusal.model_copy(update={"message": said})


def refusal_markdown(refusals: Sequence[Refusal], fields: Collection[str]) -> str:
    told = [(for_a_form(one), list(_changes(one, fields))) for one in refusals]
    return TEMPLATES.get_template("refusal.md.jinja").render(refusals=told)


def _changes(refusal: Refusal, fields: Collection[str]) -> Iterator[str]:
    """Those that the form can make come first."""
    if size := refusal.figures.get("fitting_sample_size"):
        yield f"In the form, set sample_size to {size}."
    for key, value in refusal.remedy.items():
        table, _, name = key.partition(".")
        written = json.dumps(value, ensure_ascii=False)
        if table == "run" and name in fields:
            # The size of a confirmation is its sample_size, once the search is over.
            name = (
                "confirm_size"
                if "--confirm-size" in refusal.message and name == "sample_size"
                else name
            )
            yield f"In the form, set {name} to {written}."
        else:
            yield f"In the Monitor file, set {name} = {written} under [{table}]."
