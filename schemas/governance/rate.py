"""How often a judge or an annotator agrees."""

from switchgate.schemas.base import Shape


class Rate(Shape):
    """A share of agreement with its 95% interval, in which each item counts once."""

    rate: float
    lower: float
    upper: float
    items: int
