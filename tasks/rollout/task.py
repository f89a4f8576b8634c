"""Tells Prefect of an approval, its withdrawal, or a finding that was acknowledged."""

from uuid import NAMESPACE_URL, uuid5

from prefect.events import emit_event
from prefect.settings import get_current_settings

from switchgate.schemas.signoff import Signoff


def has_lasting_server() -> bool:
    """The embedded server ends with the command, so no automation sees its events."""
    return bool(get_current_settings().api.url)


def announce(signoff: Signoff) -> None:
    about = signoff.candidate or signoff.monitor
    emit_event(
        f"switchgate.approval.{signoff.act}",
        resource={
            "prefect.resource.id": f"switchgate.monitor.{signoff.monitor}",
            "prefect.resource.name": signoff.monitor,
        },
        # A note may quote a user, and Prefect is sent no such text.
        payload=signoff.model_dump(mode="json", exclude={"note"})
        | {"message": f"{about}: {signoff.in_words(with_note=False)}"},
        id=uuid5(NAMESPACE_URL, f"{signoff.monitor} {signoff.at} {signoff.number}"),
    )
