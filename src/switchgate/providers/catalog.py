"""From a name in the Monitor file to a model that can be called, priced and seated."""

from switchgate.providers.hosts import host_for
from switchgate.providers.makers import maker_of, vendor_id
from switchgate.providers.prices import context_of, price_of
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import ModelEntry, Monitor
from switchgate.schemas.monitor_file import read_text_file

# Written as a vendor, these would hide the maker.
ONLY_HOSTS = {"azure", "azure-openai", "bedrock", "openrouter", "ollama", "vertex", "vertex-ai"}


def resolve(monitor: Monitor, name: str) -> Model:
    entry = monitor.entry(name)
    file = entry.system_prompt_file
    return Model(
        name=name,
        entry=entry,
        base_url=entry.base_url or host_for(entry).base_url,
        key_env=entry.api_key_env or _usual_key(entry),
        vendor=_maker(entry),
        price=price_of(entry),
        context_tokens=context_of(entry),
        system_prompt=read_text_file(monitor.locate(file), "system prompt") if file else None,
        extensions=monitor.extensions if entry.host in monitor.extended().hosts else [],
    )


def _maker(entry: ModelEntry) -> str | None:
    declared = vendor_id(entry.vendor or "")
    return declared if declared and declared not in ONLY_HOSTS else maker_of(entry.model)


def _usual_key(entry: ModelEntry) -> str | None:
    """A host's usual key goes to that host alone, never to another address put in its place."""
    host = host_for(entry)
    is_elsewhere = host.base_url and entry.base_url not in (None, host.base_url)
    brings_its_own = "authorization" in map(str.lower, entry.headers_env)
    return None if is_elsewhere or brings_its_own else host.key_env
