"""A finding that blocks nothing."""

from switchgate.schemas.finding import Finding


def warning(code: str, subject: str, message: str) -> Finding:
    return Finding(code=code, severity="warning", subject=subject, message=message)
