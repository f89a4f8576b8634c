"""The personal data in a proposed Run's sample, and where it would go."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from switchgate.personal.finding import kinds_in
from switchgate.schemas.model import Model
from switchgate.schemas.notice import Notice
from switchgate.schemas.privacy import KINDS, NOT_LOOKED_FOR, Kind, holding
from switchgate.schemas.prompt import read_message, read_prompt
from switchgate.schemas.snapshot import Snapshot
from switchgate.tasks.sample.strata import Drawn

MASKED_PROMPTS = Notice(
    code="masked_prompts",
    message="The corpus is masked, so masked prompts are tested: the models see placeholders such "
    "as [CARD_1]. The verdict does not speak for how they handle the real values.",
)


def personal_data_in(drawn: Drawn) -> dict[Kind, int]:
    """How many prompts hold each kind, in the request or in a logged answer that judges get."""
    counts = Counter[Kind]()
    for draw, text in zip(drawn.draws, drawn.texts, strict=True):
        if not draw.spare:
            prompt, logged = read_prompt(text.prompt), text.output and read_message(text.output)
            counts.update(kinds_in(prompt.messages, prompt.tools, prompt.settings, logged))
    return {kind: counts[kind] for kind in KINDS}


def privacy_notices(snapshot: Snapshot, counts: Mapping[Kind, int]) -> Iterator[Notice]:
    if "corpus" in snapshot.mask:
        yield MASKED_PROMPTS
    if not (found := holding(counts, "prompt")):
        return
    models = [one for one in snapshot.called if one not in snapshot.judges or one in snapshot.arms]
    is_unmasked = {
        "judges": bool(snapshot.judges) and "judges" not in snapshot.mask,
        "reports": snapshot.report_text and "reports" not in snapshot.mask,
    }
    receiving = snapshot.called if is_unmasked["judges"] else models
    said = f"The sample has {found}. These values go to {_hosts(receiving)}"
    said += ", and into the report." if is_unmasked["reports"] else "."
    if masked := [place for place in ("judges", "reports") if place in snapshot.mask]:
        said += f" They are masked for {' and '.join(masked)}."
    if any(is_unmasked.values()):
        said += ' With mask = ["judges", "reports"] under [privacy], only the models under test '
        said += "get them."
    yield Notice(code="personal_data", message=f"{said} {NOT_LOOKED_FOR}")


def _hosts(models: Sequence[Model]) -> str:
    urls = dict.fromkeys(one.base_url for one in models)
    return ", ".join(
        f"{url} ({', '.join(one.name for one in models if one.base_url == url)})" for url in urls
    )
