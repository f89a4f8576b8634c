"""Categories for traffic without labels."""

import random
import sys

import pytest

from benchmarks.discovery import measure
from switchgate.tasks.classify.embeddings import DEFAULT_MODEL, FILES
from tests.public_data import public_data
from tests.team import logged

KINDS = {
    "parcel": ("Where is my parcel?", "parcel delivery late courier tracking shipped"),
    "invoice": ("Send the invoice.", "invoice billing receipt payment charged tax"),
    "password": ("Reset my password.", "password login locked reset account signin"),
    "recipe": ("A recipe for soup?", "recipe soup onion oven bake dinner"),
}


def asking(kind, count, start=0, label=None):
    opening, words = KINDS[kind]
    dice = random.Random(f"{kind} {start}")
    texts = [f"{opening} {' '.join(dice.sample(words.split(), 3))}" for _ in range(count)]
    return saying(texts, f"{kind}-{start}", label)


def saying(texts, name="text", label=None):
    return [
        logged(f"{name}-{at}", label, messages=[{"role": "user", "content": text}])
        for at, text in enumerate(texts)
    ]


def discover(team, *options):
    team.ingest()
    return team.command("categories discover", "--json", *options)


def counts(team):
    team.ingest()
    listed = team.command("categories list", "--json").json["categories"]
    return {one["id"]: one["records"] for one in listed}


@pytest.fixture
def shop(team):
    return team.log(asking("parcel", 90) + asking("invoice", 60) + asking("password", 30))


def test_each_kind_becomes_a_named_proposal_with_examples(shop):
    found = discover(shop).json

    assert [one["records"] for one in found["proposed"]] == [90, 60, 30]
    for kind, cluster in zip(KINDS, found["proposed"], strict=False):
        assert kind in cluster["id"]
        assert [text.startswith(KINDS[kind][0]) for text in cluster["examples"]] == [True] * 3
    assert list(shop.plan().json["sample"]["strata"].values()) != [30]
    assert shop.host.received == []


def test_new_records_join_old_clusters_and_a_new_kind_becomes_a_new_proposal(shop):
    parcel, invoice, password = (one["id"] for one in discover(shop).json["proposed"])
    shop.log(asking("invoice", 20, start=1) + asking("recipe", 40), "next.jsonl")
    old = {parcel: 90, invoice: 80, password: 30}

    assert counts(shop) == old | {"uncategorized": 40}
    (recipe,) = discover(shop).json["proposed"]
    assert "recipe" in recipe["id"]
    assert discover(shop).json == {"proposed": [], "uncategorized": 0}
    assert shop.command("ingest", "--reingest").code == 0
    assert counts(shop) == old | {recipe["id"]: 40}


def test_a_cluster_cannot_be_critical_until_a_person_activates_it(shop):
    id_ = discover(shop).json["proposed"][0]["id"]
    shop.set("contract", critical=[id_]).set("run", sample_size=60)

    assert [one["code"] for one in shop.plan().json["refusals"]] == ["category_not_active"]
    activated = shop.command("categories activate", id_, "--by", "Ada", "--json").json
    assert (activated["origin"], shop.plan().json["status"]) == ("discovered", "ready")


def test_declared_rules_and_log_labels_come_before_clusters(shop):
    discover(shop)
    shop.log(asking("parcel", 7, start=1, label="vip"), "next.jsonl")

    found = counts(shop.set("categories.money", match="invoice"))

    assert (found["vip"], found["money"], sorted(found.values())) == (7, 60, [7, 30, 60, 90])


@pytest.mark.parametrize(
    ("texts", "proposed"),
    [
        (["Track parcel"] * 40, {"cluster": 40}),
        (["12345", "?!", "the"] * 10, {}),
        (["Track parcel", "Send invoice"], {}),
        (["我的包裹在哪里"] * 20 + ["请发送发票给公司"] * 10, {"cluster": 20, "cluster-2": 10}),
    ],
    ids=["one text", "no words", "too few", "no spaces"],
)
def test_odd_traffic(team, texts, proposed):
    found = discover(team.log(saying(texts))).json

    assert {one["id"]: one["records"] for one in found["proposed"]} == proposed


def test_examples_cannot_drive_the_terminal_and_are_not_stored(team, home):
    team.log(saying([f"\x1b[2J[bold]parcel lost, zebulon {at}" for at in range(9)])).ingest()

    assert r"\x1b[2J[bold]parcel" in team.command("categories discover").out
    assert b"zebulon" not in b"".join(path.read_bytes() for path in home.home.glob("*.db*"))


def test_bad_input_is_told_and_stores_nothing(shop, home, monkeypatch):
    unread = shop.command("categories discover")
    none = discover(shop, "--clusters", "0")
    no_model = discover(shop, "--embedding-model", "nowhere")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    no_extra = discover(shop, "--embeddings")

    assert [one.code for one in (unread, none, no_model, no_extra)] == [2] * 4
    assert "switchgate ingest" in unread.err
    assert "from 1 to 200" in none.err
    assert "switchgate[embeddings]" in no_extra.err
    assert counts(shop) == {"uncategorized": 180}


def test_a_damaged_file_of_clusters_is_named(shop, home):
    discover(shop)
    next(home.home.rglob("*.npz")).write_text("spoilt")

    result = shop.command("categories list")

    assert (result.code, "missing or damaged" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("embeddings", "least"), [(False, 0.62), pytest.param(True, 0.75, marks=pytest.mark.slow)]
)
def test_the_intents_of_banking77_are_found(tmp_path, embeddings, least):
    if embeddings:
        require_downloaded_model()

    assert measure(public_data("banking77"), tmp_path, embeddings).nmi > least


def require_downloaded_model():
    hub = pytest.importorskip("huggingface_hub", reason="it needs the embeddings extra")
    repository, _, revision = DEFAULT_MODEL.partition("@")
    if not all(hub.try_to_load_from_cache(repository, name, revision=revision) for name in FILES):
        pytest.skip("`switchgate categories discover --embeddings` has not downloaded its model")
