"""Something that a reader should know beside a figure, a plan or a verdict. It decides nothing."""

from switchgate.schemas.base import Shape


class Notice(Shape):
    code: str
    message: str
