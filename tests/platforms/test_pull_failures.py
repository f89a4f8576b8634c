"""A platform that is slow, down, wrongly named or indiscreet."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

from switchgate.sandbox.provider import Response
from switchgate.store.corpus import open_corpus
from switchgate.tasks.ingest.pulls import pull_failures
from tests.platforms.fake_langfuse import Langfuse, SelfHostedLangfuse
from tests.platforms.fake_langsmith import LangSmith
from tests.platforms.fake_phoenix import Phoenix
from tests.platforms.fakes import SECRET, Call, calls
from tests.platforms.helpers import on_every_api, stored_anywhere

DOWN = Response(503, {"message": "Upstream is down"})


def records(home):
    return open_corpus(home, "support").scan().collect().height


def is_later_page(request):
    return "cursor" in request.query | request.body or request.query.get("page", "1") != "1"


@pytest.fixture
def waits(monkeypatch):
    """The waits of platform clients, on a clock that only they move."""
    waited = []
    clock = SimpleNamespace(sleep=waited.append, monotonic=lambda: sum(waited))
    monkeypatch.setattr("switchgate.platforms.api.time", clock)
    return waited


@on_every_api
def test_a_rate_limit_is_waited_out(team, connect, home, waits, kind):
    connect(kind, calls(6)).fail(Response(429, {}, {"Retry-After": "7"}), is_later_page, times=1)

    team.ingest()

    assert (waits, records(home)) == ([7], 6)


def test_a_rate_limit_that_names_no_wait_may_last_a_minute(team, connect, home, waits, monkeypatch):
    fake = connect(LangSmith, calls(6))
    monkeypatch.delenv("SWITCHGATE_FIRST_RETRY_SECONDS")
    fake.fail(
        Response(429, "Too Many Requests"), lambda one: is_later_page(one) and sum(waits) < 61
    )

    team.ingest()

    assert (waits, records(home)) == ([4, 8, 16, 32, 64], 6)


@pytest.mark.parametrize("kind", [Langfuse, SelfHostedLangfuse])
@pytest.mark.parametrize(
    "refusal",
    [Response(413, ""), Response(400, {"message": "Response exceeds 5MB"}), Response(500, {})],
    ids=lambda refusal: refusal.status,
)
@pytest.mark.usefixtures("waits")
def test_pages_shrink_until_the_platform_can_send_them(team, connect, home, kind, refusal):
    # The large calls are the oldest, so the pages shrink in mid-pull.
    fake = connect(kind, [*calls(12, text=" More." * 1000), *calls(13, 12)], page_size=13)
    fake.intercept = lambda request, answer: (
        refusal if len(str((reply := answer()).body)) > 25_000 else reply
    )

    told = team.command("ingest", "--json").json

    assert (records(home), told["duplicates"]) == (25, 0)
    assert "pull_failed" not in [one["code"] for one in told["warnings"]]


def test_requests_per_minute_spaces_the_requests(team, connect, waits):
    fake = connect(Phoenix, requests_per_minute=30)

    team.command("ingest")

    assert sum(waits) == 2 * (len(fake.received) - 1) > 0


def test_a_failure_in_mid_pull_loses_nothing_and_is_told_until_a_pull_succeeds(team, connect, home):
    fake = connect(Langfuse, [Call(0, timedelta(days=9))])
    team.ingest()
    fake.calls += [Call(number, timedelta(hours=10 * number)) for number in range(1, 3)]
    fake.calls += calls(6, 10)
    fake.fail(DOWN, is_later_page)

    told = team.command("ingest", "--json")
    (failure,) = pull_failures(home, team.ingest())
    assert told.code == 0
    assert told.json["warnings"][0]["code"] == failure.code == "pull_failed"
    assert 'HTTP 503 ("Upstream is down")' in failure.message
    assert sum(map(is_later_page, fake.received)) == 2 * 6
    assert records(home) < 9

    fake.mend()
    mended = team.command("ingest", "--json").json
    assert (mended["records"], mended["lines"], mended["warnings"]) == (9, 9, [])


def test_one_failed_platform_holds_up_neither_files_nor_another(team, connect, home):
    connect(Langfuse, calls(2)).fail(None)
    connect(LangSmith, calls(3))
    monitor = team.set("traffic", paths=["logs"]).ingest()

    assert records(home) == 63
    (failure,) = pull_failures(home, monitor)
    assert "The pull from langfuse failed" in failure.message
    assert "gave no answer in 6 attempts" in failure.message

    assert "pull_failed" in [one["code"] for one in team.audit().json["findings"]]
    assert "pull_failed" in [one["code"] for one in team.command("plan", "--json").json["warnings"]]

    refused = team.command("ingest", "--reingest", "--drop-missing")
    assert (refused.code, records(home)) == (2, 63)
    assert "The pull from langfuse failed" in refused.err

    team.set("traffic", langfuse=None)
    assert pull_failures(home, team.ingest()) == []


MUCH_LATER = format_datetime(datetime.now(UTC) + timedelta(hours=2), usegmt=True)


@pytest.mark.parametrize(
    ("kind", "keys", "response", "said"),
    [
        (Langfuse, {"project": "billing"}, None, 'for the project "support", not "billing"'),
        (Langfuse, {"secret_key_env": "NO_SUCH_KEY"}, None, "NO_SUCH_KEY is not set"),
        (Langfuse, {"secret_key_env": "LANGFUSE_PUBLIC_KEY"}, None, "Check LANGFUSE_PUBLIC_KEY"),
        (Langfuse, {"secret_key_env": SECRET}, None, "not hold the key"),
        (Langfuse, {"url": None}, None, "url"),
        (Langfuse, {"sample_rate": 10}, None, "sample_rate should be less than or equal to 1"),
        (Langfuse, {"writeback": True}, None, 'Did you mean "write_back"?'),
        (LangSmith, {"project": "billing"}, None, 'has no project "billing"'),
        (LangSmith, {"sample_rate": 1e-9}, None, "Of the 2 calls on langsmith/support"),
        (Phoenix, {"project": "billing"}, None, "Project with name billing not found"),
        (Phoenix, {"api_key_env": "NO_SUCH_KEY"}, None, "NO_SUCH_KEY is not set"),
        (Phoenix, {}, Response(200, "<html>Sign in</html>"), "did not answer as Phoenix's API"),
        (Phoenix, {}, Response(200, {"data": [], "next_cursor": "a"}), "the same page again"),
        (Phoenix, {}, Response(200, {"data": []}), "No finished model call is on phoenix/support"),
        (Phoenix, {}, Response(429, {}, {"Retry-After": MUCH_LATER}), "asked for a wait of"),
        (Phoenix, {}, Response(429, {}), "set requests_per_minute under [traffic.phoenix]"),
    ],
)
def test_with_no_corpus_a_failure_is_an_error_with_its_fix(
    team, connect, kind, keys, response, said
):
    fake = connect(kind, calls(2), **keys)
    if response:
        fake.fail(response)

    result = team.command("ingest")

    assert result.code == 2
    assert said in result.err
    assert SECRET not in result.err


def test_a_redirect_is_not_followed(team, connect):
    with Phoenix() as elsewhere:
        connect(Phoenix).fail(Response(307, {}, {"Location": elsewhere.url}))

        assert "Redirects are not followed" in team.command("ingest").err
        assert elsewhere.received == []


def test_a_phoenix_without_a_key_is_sent_none(team, connect, monkeypatch):
    fake = connect(Phoenix)
    monkeypatch.delenv("PHOENIX_API_KEY")

    assert "Check PHOENIX_API_KEY" in team.command("ingest").err
    assert "authorization" not in fake.received[0].headers


def test_a_key_that_is_echoed_or_was_traced_is_kept_nowhere(team, connect, home, caplog):
    caplog.set_level("DEBUG")
    fake = connect(Langfuse, [Call(0, text=f" My key is {SECRET}.")])
    team.ingest()
    header = fake.received[0].headers["authorization"]
    fake.fail(Response(401, {"message": f"Neither {SECRET} nor {header} will do"}))

    result = team.command("ingest", "--json")

    assert "Neither [key] nor Basic [key] will do" in result.out
    everything = result.out + result.err + caplog.text + stored_anywhere(home.home)
    assert "My key is [key]" in everything
    assert SECRET not in everything
    assert header.split()[1] not in everything
