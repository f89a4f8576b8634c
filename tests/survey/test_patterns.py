"""Which system prompts are versions of one template, and which are different prompts."""

import random
import re

import pytest

from switchgate import api
from tests.ingest.logs import write
from tests.survey.logs import NAMES, OPENING, chat_prompt, logged, prose, rag_prompt

RULES = "Follow the house style. " + prose("rules", 150)
SENTENCES = [prose(seed, 9) for seed in range(6)]


def name(n):
    return NAMES[n % 7]


def drawn(n, count):
    return " ".join(random.Random(n).choices(SENTENCES, k=count))


# Each case lists its prompts, each as a function from the number of a call to its text.
CASES = {
    "names, dates and ids": [chat_prompt],
    "two days": [lambda n: f"{OPENING} Today is 2026-05-0{1 + n % 2}."],
    "a name first": [lambda n: f"{name(n)} is asking. Help them with their order."],
    "a login first": [lambda n: f"{prose(n % 9, 1).lower()} asks. Answer from this: {prose(n)}"],
    "labelled values": [
        lambda n: f"{OPENING}\nuser: {name(n).lower()}\nplan: {['free', 'pro'][n % 2]}\nid: {n}"
    ],
    "a plan in a sentence": [
        lambda n: f"You help {name(n)}, who is on the {['free', 'pro'][n % 2]} plan. Be brief."
    ],
    "a product in a sentence": [
        lambda n: f"You help {name(n)}, who bought {prose(n % 6, 4).lower()[:-1]} today. Be brief."
    ],
    "a labelled phrase": [
        lambda n: f"You help {name(n)}. Last ticket: {prose(n % 3, 5)} Be brief."
    ],
    "passages from a pool": [rag_prompt],
    "one passage of three": [
        lambda n: f"Answer from this.\n<document>\n{prose(n % 3)}\n</document>"
    ],
    "passages last": [lambda n: f"Answer only from what follows.\n\n{prose(n)}"],
    "passages first": [lambda n: f"{prose(n)}\n\nAnswer the question from the text above."],
    "passages of a few sentences": [lambda n: f"You answer for Acme. {drawn(n, 3 + n % 20)}"],
    "repeated filler": [lambda n: f"Use the notes. Notes: {'The parcel is late. ' * (n + 1)}Go."],
    "numbered filler": [
        lambda n: (
            "Answer from the passages below.\n\n"
            + "\n".join(f"Passage {n}-{i}: returns take {i} days." for i in range(1 + n % 9))
        )
    ],
    "no passage at times": [lambda n: f"{OPENING} Context:\n{prose(n) if n % 4 else ''}"],
    "passages for a whole conversation": [lambda n: f"{OPENING} Use the context. {prose(n // 4)}"],
    "chinese": [lambda n: f"你是一个客服助手。今天是2026年5月{n % 28 + 1}日。请简短回答。"],
    "one opening, two texts": [
        lambda n: f"{OPENING} Answer questions about billing.",
        lambda n: f"{OPENING} Turn the request into a query.",
    ],
    "one opening, two short texts": [
        lambda n: f"{OPENING} Translate to French.",
        lambda n: f"{OPENING} Write SQL.",
    ],
    "one word apart": [lambda n: "You are a poet.", lambda n: "You are a lawyer."],
    "one opening, two templates": [chat_prompt, rag_prompt],
    "the opening alone, and a template": [lambda n: OPENING, chat_prompt, rag_prompt],
    "one templated opening, two tasks": [
        lambda n: f"You help {name(n)} on day {n}. Sort the ticket into one of our queues.",
        lambda n: f"You help {name(n)} on day {n}. Draft a polite reply to the ticket.",
    ],
    "long rules, two tasks": [
        lambda n: f"{RULES} Your task: sort the ticket into a queue. Ticket {n}.",
        lambda n: f"{RULES} Your task: draft a polite reply for the customer. Ticket {n}.",
    ],
    "the same passages, two tasks after them": [
        lambda n: f"{OPENING} Context:\n{prose(n)}\nSummarise it for a child of ten.",
        lambda n: f"{OPENING} Context:\n{prose(n)}\nList every claim that lacks proof.",
    ],
    "the same passages, two tasks before them": [
        lambda n: f"{OPENING} Summarise for a child of ten. Context:\n{prose(n % 5)}",
        lambda n: f"{OPENING} List every claim that lacks proof. Context:\n{prose(n % 5)}",
    ],
    "a template and its longer form": [
        lambda n: f"{OPENING} The customer is {name(n)}.",
        lambda n: f"{OPENING} The customer is {name(n)}. Offer them our new loyalty card.",
    ],
    "six prompts that part in mid-sentence": [
        lambda n, seed=seed: f"You are a helpful assistant that {prose(seed, 5).lower()}"
        for seed in range(6)
    ],
    "twelve prompts with one opening": [
        lambda n, seed=seed: f"{OPENING} {prose(seed, 15)}" for seed in range(12)
    ],
}


@pytest.mark.parametrize("case", CASES)
def test_each_prompt_is_one_use_and_its_filter_keeps_no_other(case):
    texts = [[prompt(n) for n in range(60 - place)] for place, prompt in enumerate(CASES[case])]
    write("log.jsonl", [logged(text, n) for own in texts for n, text in enumerate(own)])

    uses = api.survey("log.jsonl").uses

    assert [use.calls for use in uses] == [len(own) for own in texts]
    for use, own in zip(uses, texts, strict=True):
        assert use.system_prompt.versions == len(set(own))
        if pattern := use.filter.get("system_prompt_pattern"):
            assert [t for some in texts for t in some if re.search(pattern, t, re.DOTALL)] == own


def test_the_pattern_shows_what_varies_and_keeps_next_years_calls():
    write("log.jsonl", [logged(chat_prompt(n), n) for n in range(30)])

    (use,) = api.survey("log.jsonl").uses

    assert use.system_prompt.pattern == (
        f"{OPENING} Today is {{…}}. You are talking to {{…}}, whose id is {{…}}. "
        "Keep each answer short and friendly."
    )
    later = chat_prompt(0).replace("May 04, 2026", "June 14, 2027")
    assert re.search(use.filter["system_prompt_pattern"], later)


def test_three_calls_show_a_template_and_two_do_not_make_one_of_an_opening():
    others = [f"{OPENING} Answer questions about billing.", f"{OPENING} Turn this into a query."]
    write("log.jsonl", map(logged, [*others, *map(rag_prompt, range(3))]))

    assert sorted(use.calls for use in api.survey("log.jsonl").uses) == [1, 1, 3]


def test_a_rare_template_is_found_among_more_versions_than_are_sampled():
    rare = [f"Sort ticket {n} into one of our queues." for n in range(3)]
    write("log.jsonl", map(logged, [*map(chat_prompt, range(3000)), *rare]))

    assert [use.calls for use in api.survey("log.jsonl").uses] == [3000, 3]


def test_prompts_with_nothing_in_common_are_one_use_that_says_so(cli):
    write("log.jsonl", map(logged, [*map(prose, range(500)), *map(chat_prompt, range(40))]))

    varied, chats = api.survey("log.jsonl").uses

    assert (varied.calls, varied.system_prompt.kind, chats.calls) == (500, "varied", 40)
    kept = re.compile(varied.filter["system_prompt_pattern"], re.DOTALL).search
    assert kept(prose(1)) and not kept(chat_prompt(1)) and not kept("")
    assert "500 system prompts with no pattern in common" in cli("survey", "log.jsonl").out
