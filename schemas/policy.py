"""The tables of a Monitor file that governance reads."""

from switchgate.schemas.base import Shape


class Governed(Shape):
    pass
