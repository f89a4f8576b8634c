"""Who may judge a candidate. Models tend to favour their own maker's answers."""

from collections.abc import Sequence

from switchgate.schemas.model import Model
from switchgate.stats.votes import PANEL_SIZE


def barred_vendors(candidate: Model, control: Model, allow_control_vendor: bool) -> set[str]:
    vendors = [candidate.vendor, None if allow_control_vendor else control.vendor]
    return {vendor for vendor in vendors if vendor}


def seat_panel(pool: Sequence[Model], barred: set[str], candidates: Sequence[Model]) -> list[Model]:
    """In pool order, preferring different vendors. Short of three when the pool cannot fill it."""
    on_trial = {(model.entry.model, model.vendor) for model in candidates}
    eligible = [
        judge
        for judge in pool
        if judge.vendor
        and judge.vendor not in barred
        and (judge.entry.model, judge.vendor) not in on_trial
    ]
    vendors = [judge.vendor for judge in eligible]
    # The first of each vendor comes before the second of any, and so on.
    places = sorted(range(len(eligible)), key=lambda at: vendors[:at].count(vendors[at]))
    return [eligible[place] for place in sorted(places[:PANEL_SIZE])]
