"""Logs with templated system prompts."""

import random
from datetime import UTC, datetime, timedelta

from tests.ingest.logs import call, completion, user

START = datetime(2026, 5, 4, tzinfo=UTC)
NAMES = ("Ann Lee", "Bo", "Carlos de la Cruz", "Dee O'Neil", "Émile Roy", "Fatima Al-Sayed", "Gus")
VOCABULARY = [
    "".join(random.Random(seed).choices("etaoinshrdlu", k=3 + seed % 5)) for seed in range(900)
]
OPENING = "You are a helpful assistant for Acme."


def prose(seed, words=None):
    chance = random.Random(seed)
    chosen = chance.choices(VOCABULARY, k=words or chance.randrange(20, 200))
    return " ".join(chosen).capitalize() + "."


def chat_prompt(number):
    day = START + timedelta(days=number % 20)
    return (
        f"{OPENING} Today is {day:%A, %B %d, %Y}. You are talking to {NAMES[number % 7]}, whose "
        f"id is c-{number:05}. Keep each answer short and friendly."
    )


def rag_prompt(number):
    found = (prose((number * 7 + place * 3) % 40) for place in range(1 + number % 4))
    passages = "\n".join(f"[{place}] {text}" for place, text in enumerate(found, 1))
    return (
        f"{OPENING} Answer from these passages only.\n\nContext:\n{passages}\n\nCite each source."
    )


def logged(system, number=0, model="gpt-4.1", tokens=(100, 20), cached=0, hours=None, **fields):
    """One call. `hours` is its time after the start."""
    turns = [{"role": "system", "content": system}] * bool(system) + [user(f"Question {number}")]
    usage = {}
    if tokens:
        usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
        usage["prompt_tokens_details"] = {"cached_tokens": cached}
    if hours is not None:
        fields["timestamp"] = (START + timedelta(hours=hours)).isoformat()
    reply = completion("It is on its way.", model, **usage)
    return (
        call(turns, request={"model": model} | fields.pop("request", {}), response=reply) | fields
    )


def shop():
    """Fifteen days of many short chats and a few long calls with retrieved passages."""
    chats = [logged(chat_prompt(n), n, hours=n * 0.9, latency_ms=n + 1) for n in range(401)]
    long = {"tokens": (9000, 500), "cached": 1000}
    return chats + [logged(rag_prompt(n), n, hours=n * 9, **long) for n in range(40)]


def survey_of(cli, *files):
    done = cli("survey", *files, "--json")
    assert done.code == 0, done.err
    return done.json
