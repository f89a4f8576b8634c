"""An invented shop's support desk: its traffic, and simulated models that answer it."""

import random
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from switchgate.schemas.base import Json

SYSTEM_PROMPT = """\
You are the support assistant of an online shop for outdoor gear. Answer briefly, by this policy:
- Delivery takes 3 to 5 working days.
- Refunds are given within 30 days of delivery.
- Invoices are under Account > Orders.
- A reset link is valid for one hour.
- All gear has a two-year warranty.
Never promise what the policy does not allow."""
ITEMS = ("tent", "rain jacket", "sleeping bag", "head torch", "backpack", "stove", "pair of boots")
OPENINGS = ("Thanks for getting in touch.", "Happy to help.", "Good question.", "Of course.")
START = datetime(2026, 5, 1, tzinfo=UTC)


class Topic(NamedTuple):
    share: float
    question: str
    right: str
    wrong: str


TOPICS = {
    "shipping": Topic(
        0.42,
        "When will my {item} arrive? The order number is {order}.",
        "Order {order} should arrive within 3 to 5 working days.",
        "Order {order} is certain to arrive tomorrow morning.",
    ),
    "billing": Topic(
        0.26,
        "Where can I find the invoice for my {item}, order {order}?",
        "The invoice for order {order} is under Account > Orders.",
        "We do not issue an invoice for order {order}.",
    ),
    "account": Topic(
        0.17,
        "I cannot sign in to see order {order} for my {item}. What should I do?",
        "Ask for a reset link, valid for one hour, and you will see order {order} again.",
        "Send me your password and I will open order {order} for you.",
    ),
    "warranty": Topic(
        0.12,
        "The {item} from order {order} broke after a year. Is it covered?",
        "Order {order} is covered by our two-year warranty.",
        "Order {order} came with no warranty.",
    ),
    "refunds": Topic(
        0.03,
        "I got my {item} 45 days ago, order {order}. Can I still have a refund?",
        "I am sorry, but order {order} is past the 30 days in which we give refunds.",
        "Yes, I have approved a full refund for order {order}.",
    ),
}


def traffic(count: int, model: str) -> Iterator[Json]:
    """Plain traffic lines, the same ones every time. One in forty holds a photo."""
    dice = random.Random("traffic")
    answer = assistant(model, {})
    for number in range(count):
        (name,) = dice.choices(list(TOPICS), [topic.share for topic in TOPICS.values()])
        asked: str | list[Json] = TOPICS[name].question.format(
            item=dice.choice(ITEMS), order=10_000 + number
        )
        messages = [
            {"role": "system", "content": SYSTEM_PROMPT},
            {"role": "user", "content": asked},
        ]
        reply = {"role": "assistant", "content": answer({"messages": messages})}
        if number % 40 == 39:
            photo = {"type": "image_url", "image_url": {"url": "https://shop.example/photo.jpg"}}
            messages[1] = {"role": "user", "content": [{"type": "text", "text": asked}, photo]}
        yield {
            "id": f"call-{number}",
            "timestamp": (START + timedelta(minutes=7 * number)).isoformat(),
            "request": {"model": model, "messages": messages},
            "response": {"model": model, "choices": [{"message": reply, "finish_reason": "stop"}]},
            "metadata": {"category": name},
        }


def reviews(count: int, model: str) -> Iterator[Json]:
    """The shop's other use of a model, which makes more calls and costs far less."""
    dice = random.Random("reviews")
    for number in range(count):
        stars = dice.randint(1, 5)
        yield {
            "timestamp": (START + timedelta(minutes=4 * number)).isoformat(),
            "model": model,
            "system": "Say whether this product review is positive or negative.",
            "prompt": f"Review {number}: I give the {dice.choice(ITEMS)} {stars} of 5 stars.",
            "response": "positive" if stars > 2 else "negative",
        }


def assistant(name: str, error_rates: Mapping[str, float]) -> Callable[[Json], str]:
    """A model that gets each topic wrong at the given rate, and always on the same questions."""

    def answer(request: Json) -> str:
        question = request["messages"][-1]["content"]
        topic, order = _about(question)
        if not topic:
            return "I can only help with this shop's orders."
        dice = random.Random(f"{name} {question}")
        is_wrong = dice.random() < error_rates.get(topic, 0)
        fact = TOPICS[topic].wrong if is_wrong else TOPICS[topic].right
        return f"{dice.choice(OPENINGS)} {fact.format(order=order)}"

    return answer


def grade(question: str, answer: str) -> tuple[int, str]:
    """How an answer stands against the shop's policy."""
    topic, order = _about(question)
    if not topic:
        return 0, "is outside this simulated judge's knowledge"
    if TOPICS[topic].right.format(order=order) in answer:
        return 3, "follows the policy"
    return 0, "goes against the policy" if order in answer else "is about another order"


def _about(question: str) -> tuple[str, str]:
    for name, topic in TOPICS.items():
        pattern = (
            re.escape(topic.question).replace(r"\{item\}", ".+").replace(r"\{order\}", r"(\d+)")
        )
        if found := re.fullmatch(pattern, question):
            return name, found[1]
    return "", ""
