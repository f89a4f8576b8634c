"""Traffic in which each customer gives a card number, an address and more of their own."""

import re
from pathlib import Path

import polars as pl
from stdnum import iban, luhn

from tests.team import logged

CARD = re.compile(r"4\d{15}|\[CARD_\d+\]")


def values_of(number):
    card, account = f"4{number * 7919 + 100_000:07}{number * 104_729:07}", f"37040044{number:010}"
    return {
        "card": card + luhn.calc_check_digit(card),
        "email": f"customer{number}@example.org",
        "phone": f"+1 415 555 {2000 + number}",
        "iban": f"DE{iban.calc_check_digits(f'DE00{account}')}{account}",
        "key": "sk-" + f"proj-Ab3dEf6hIj9kLm2n{number:04}",
    }


def asked_by(number):
    return f"Question {number} on general? I give {', '.join(values_of(number).values())}."


def line_of(number, **settings):
    return logged(number, messages=[{"role": "user", "content": asked_by(number)}], **settings)


def leaked(text, numbers):
    """The first twelve digits of a card number count too."""
    given = (values_of(number) for number in numbers)
    return [one for each in given for one in (*each.values(), each["card"][:12]) if one in text]


def unpacked(path):
    """A Parquet file is given both as it lies and as its values."""
    content = path.read_bytes()
    values = pl.read_parquet(content).to_dict(as_series=False) if path.suffix == ".parquet" else ""
    return f"{content.decode(errors='replace')}{values}"


def every_byte(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): unpacked(path) for path in files}


def holders(folder, *texts):
    return sorted(name for name, held in every_byte(folder).items() if any(map(held.count, texts)))
