"""The demo's Monitor: generated traffic, and simulated models served over HTTP on loopback."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from switchgate.sandbox import shop
from switchgate.sandbox.judges import judge_by
from switchgate.sandbox.provider import SimulatedModel, SimulatedProvider

RECORDS, REVIEWS = 3000, 5000
MONTHLY_VOLUME = 1_000_000
CONTROL = "sim-large"
ORDINARY_SLIPS = dict.fromkeys(shop.TOPICS.keys() - {"refunds"}, 0.01)

MODELS = {
    CONTROL: SimulatedModel(shop.assistant(CONTROL, {}), 2.50, 10.00),
    "sim-medium": SimulatedModel(shop.assistant("sim-medium", ORDINARY_SLIPS), 0.80, 3.20),
    # Fine on average, but wrong on half of a category that is 3% of the traffic.
    "sim-small": SimulatedModel(
        shop.assistant("sim-small", ORDINARY_SLIPS | {"refunds": 0.5}), 0.15, 0.60
    ),
    **{f"sim-judge-{n}": SimulatedModel(judge_by(shop.grade), 1.00, 4.00) for n in (1, 2, 3)},
}

MONITOR = f"""\
# Written by `switchgate demo`. Its models are simulated, and answer only while the demo runs.
name = "demo"

[traffic]
paths = ["traffic.jsonl"]
category_field = "metadata.category"

[categories.refunds]
label = "refunds"

[run]
control = "sim-large"
candidates = ["sim-medium", "sim-small"]
judges = ["sim-judge-1", "sim-judge-2", "sim-judge-3"]
seed = 7

[contract]
min_savings = 0.20
monthly_volume = {MONTHLY_VOLUME:_}
critical = ["refunds"]

[budget]
run_ceiling_usd = 25.0
"""
ENTRY = """
[models.{name}]
base_url = "{url}"
model = "{name}"
vendor = "maker of {name}"
input_price = {model.input_price}
output_price = {model.output_price}
simulated = true
"""


@contextmanager
def demo_monitor(folder: Path) -> Iterator[Path]:
    """The path of a Monitor file whose models answer for as long as the block lasts."""
    folder.mkdir(parents=True, exist_ok=True)
    logs = {
        "traffic": shop.traffic(RECORDS, CONTROL),
        "reviews": shop.reviews(REVIEWS, "sim-small"),
    }
    for name, log in logs.items():
        lines = (json.dumps(line) + "\n" for line in log)
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    with SimulatedProvider(MODELS) as provider:
        entries = (
            ENTRY.format(name=name, url=provider.url, model=one) for name, one in MODELS.items()
        )
        (folder / "monitor.toml").write_text(MONITOR + "".join(entries), encoding="utf-8")
        yield folder / "monitor.toml"
