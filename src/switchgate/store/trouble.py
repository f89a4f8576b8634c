"""Words for a store that cannot be used: faults of the machine, not of ours or of the input."""

import errno

from sqlalchemy.exc import DatabaseError, OperationalError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
NO_ACCESS = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST)


def storage_trouble(error: object) -> str | None:
    """The cause and the fix, or None when the error is of another kind."""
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
