"""Words for a store that cannot be used: faults of the machine, not of ours or of the input."""

import errno

from sqlalchemy.exc import DatabaseError, OperationalError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
NO_ACCESS = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST)


def storage_trouble(error: object) -> str | None:
    """The cause and the fix, or None when the error is of another kind."""
    # polars has a client of its own.
    is_of_s3 = _comes_from(error, "botocore") or str(error).startswith("object-store error")
    if is_of_s3 and not isinstance(error, FileNotFoundError):
        return s3_trouble(error)
    if isinstance(error, OperationalError) and _comes_from(error, "psycopg"):
        cause = _first_line(error.orig)
        return f"PostgreSQL cannot be used: {cause}. Check it, and SWITCHGATE_DATABASE_URL."
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return f"A file could not be written: {error.strerror}. Free some disk space."
    if isinstance(error, OSError) and error.errno in NO_ACCESS:
        return f"{error.filename}: {error.strerror}. Point SWITCHGATE_HOME at a folder of your own."
    if isinstance(error, DatabaseError) and type(error) in (DatabaseError, OperationalError):
        cause = str(error.orig).strip()
        if "locked" in cause:
            return "The database is locked by another program. Close that program."
        if "disk" in cause and "malformed" not in cause:
            return f"The database could not be written: {cause}. Free some disk space."
        return f"The database cannot be used: {cause}. Check SWITCHGATE_HOME and its database."
    return None


def s3_trouble(error: object) -> str:
    return (
        f"S3 cannot be used: {_first_line(error)}. Check SWITCHGATE_ARTIFACTS_URL, the AWS "
        "credentials and AWS_ENDPOINT_URL."
    )


def _first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")


def _comes_from(error: object, package: str) -> bool:
    """By name, as an extra may not be installed. Wrappers keep the first error as their cause."""
    errors = error, getattr(error, "__cause__", None)
    return any(type(each).__module__.partition(".")[0] == package for each in errors)
