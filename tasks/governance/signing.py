"""Who an act is recorded as. It is the person's own word, as nobody logs in."""

from switchgate.schemas.errors import InputError
from switchgate.schemas.review import MAX_NAME
from switchgate.schemas.tables import login_name


def signer(by: str | None) -> str:
    name = login_name() if by is None else " ".join(by.split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise InputError(f"--by takes a name of 1 to {MAX_NAME} printable characters.")
    return name
