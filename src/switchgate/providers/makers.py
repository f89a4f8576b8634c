"""Who made a model. A judge may favour its own maker's answers, whichever host serves them."""

import re

from switchgate.providers.clouds import BEDROCK_ID
from switchgate.schemas.monitor import HostName

# By the name of the model's family. Derived models come before those that they are built on.
FAMILIES = {
    "deepseek": r"deepseek",
    "nvidia": r"nemotron",
    "nousresearch": r"hermes",
    "perplexity": r"sonar",
    "openai": r"(chat)?gpt-?(\d|oss|audio|daybreak|rosalind)|o\d(-|$)|codex|davinci",
    "anthropic": r"claude",
    "google": r"gemini|(code|med)?gemma|palm(?!yra)|(text|chat)-bison",
    "meta": r"(code)?llama|muse-(spark|ember|wonder)",
    "mistral": r"(mi[sx]|mini|code|pix|magi|dev)s?tral",
    "alibaba": r"qwen|qwq",
    "xai": r"grok",
    "cohere": r"command|aya(-|:|$)",
    "amazon": r"nova-(\d|micro|lite|pro)|titan",
    "microsoft": r"phi-?\d",
    "moonshot": r"kimi|moonshot",
    "zhipu": r"(chat)?glm",
    "minimax": r"minimax",
    "ibm": r"granite",
    "huggingface": r"smollm",
    "ai21": r"jamba",
    "allenai": r"olmo",
    "writer": r"palmyra",
}
OTHER_NAMES = {
    "googledeepmind": "google",
    "deepmind": "google",
    "metaai": "meta",
    "metallama": "meta",
    "facebook": "meta",
    "mistralai": "mistral",
    "qwen": "alibaba",
    "aws": "amazon",
    "moonshotai": "moonshot",
    "zai": "zhipu",
    "zhipuai": "zhipu",
    "ai2": "allenai",
}
OWN_HOSTS: dict[str, HostName] = {"openai": "openai", "anthropic": "anthropic", "google": "gemini"}


def maker_of(model_id: str) -> str | None:
    for maker, family in FAMILIES.items():
        if re.search(rf"(?<![a-z0-9])(?:{family})", model_id.lower()):
            return maker
    # Bedrock's ids name the maker, so a new family is known there from its first day.
    named = vendor_id(found["maker"]) if (found := BEDROCK_ID.fullmatch(model_id)) else None
    return named if named in FAMILIES else None


def host_of(model_id: str) -> HostName | None:
    """The maker's own API, for an id that is written as that API writes it."""
    if re.fullmatch(r"(gpt-\d|chatgpt|o\d|ft:|claude-|gemini-)[^/@]*", model_id):
        return OWN_HOSTS.get(maker_of(model_id) or "")
    return None


def vendor_id(name: str) -> str:
    """One id for "OpenAI", "Open AI" and "openai", so that spelling seats no judge."""
    plain = re.sub(r"[\W_]", "", name.casefold())
    return OTHER_NAMES.get(plain, plain) if plain in {*FAMILIES, *OTHER_NAMES} else _spaced(name)


def _spaced(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.casefold()).strip("-")
