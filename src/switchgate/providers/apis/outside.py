"""A host that an extension adds: Chat Completions, translated on the way out and back."""

from dataclasses import dataclass
from urllib.parse import quote

from switchgate.providers.apis import chat
from switchgate.providers.draft import Draft
from switchgate.providers.replies import Fault, Reply
from switchgate.schemas.base import Json
from switchgate.schemas.extension import ModelHost
from switchgate.schemas.model import Model, Usage
from switchgate.schemas.outside_code import call_outside


@dataclass(frozen=True)
class OutsideApi:
    name: str
    host: ModelHost

    def url(self, model: Model) -> str:
        path = self.host.path.replace("{model}", quote(model.entry.model, safe=""))
        return f"{model.base_url}/{path.lstrip('/')}"

    def write(self, draft: Draft) -> Json:
        # One name for the cap, so that a translation cannot miss it.
        draft.logged_cap_field = None
        request = {"model": draft.model.entry.model} | chat.write(draft)
        return call_outside(f'The host "{self.name}"', self.host.write, request)

    def read(self, body: Json) -> Reply | Fault:
        return chat.read(call_outside(f'The host "{self.name}"', self.host.read, body))

    def usage(self, counts: object) -> Usage | None:
        """The host's own counts mean nothing until `read` has translated them."""
        return None
