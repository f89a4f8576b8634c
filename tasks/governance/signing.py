"""Who an act is recorded as. It is the person's own word, as nobody logs in."""

import getpass

from switchgate.schemas.errors import InputError
from switchgate.schemas.review import MAX_NAME


def signer(by: str | None) -> str:
    name = login_name() if by is None else " ".join(by.split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise InputError(f"--by takes a name of 1 to {MAX_NAME} printable characters.")
    return name


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container may run as a number that has no name.
        return "an unnamed account"
