"""Finds e-mail addresses, phone numbers, card numbers, IBANs and API keys in text.

A pattern either has a bounded length or cannot start again inside its own match, so the time is
linear in the text's length.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import phonenumbers
from stdnum import iban, luhn, numdb

from switchgate.schemas.privacy import Kind
from switchgate.schemas.wording import unescaped

# A text up to this long is searched once, however many records repeat it.
REMEMBERED_LENGTH = 16_000
LONGEST_MAILBOX = 64
# How far before a number a word such as "phone" may stand.
CUE_REACH = 30


class Found(NamedTuple):
    start: int
    end: int
    kind: Kind
    # The same however it is spaced, and in whichever letter case.
    value: str
    # False for what has the shape and fails the test, as a card number with a wrong digit does.
    is_sure: bool = True


# Text in a call's arguments is still escaped, so the letter of a \n starts no word.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_END = r"(?![A-Za-z0-9])"
_GAP = "[- \u00a0\u202f\u2010-\u2013]"
_NUMBER_START, _NUMBER_END = rf"{_START}(?<![0-9]\.)", rf"{_END}(?!\.[0-9])"

_LETTER = "A-Za-z0-9\u00c0-\u024f\u0300-\u036f\u0400-\u04ff"
_DOMAIN = re.compile(rf"(?:@|%40)(?:[{_LETTER}-]{{1,63}}+\.){{1,8}}[A-Za-z]{{2,24}}")
_MAILBOX_BACKWARDS = re.compile(rf"[{_LETTER}_.%+'-]*[{_LETTER}_](?!\\)")
# As in logo@2x.png.
_FILE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".js", ".css")

_KEY_PREFIXES = (
    *("sk-", "sk_live_", "sk_test_", "rk_live_", "gsk_", "xai-", "pplx-", "hf_", "lsv2_", "AIza"),
    *("ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "ASIA", "eyJ"),
)
_KEY = re.compile(
    rf"{_START}(?<![-_])(?:eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]{{8,}}+|A[KS]IA[A-Z0-9]{{16}}{_END}"
    rf"|(?:{'|'.join(_KEY_PREFIXES[:-3])})[\w-]{{16,}})",
    re.ASCII,
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*+")
_WORDS_ONLY = re.compile(r"[a-z]{1,15}+(?:[-_][a-z]{1,15}+)*+")

# It begins at the check digits, since a search for a digit is far quicker than one for a letter.
_IBAN = re.compile(rf"[0-9](?<=[A-Za-z]{{2}}[0-9])[0-9](?:{_GAP}?[A-Za-z0-9]){{11,30}}")
_IBAN_START = re.compile(_START)
_AS_IBAN = re.compile(r"[A-Z0-9]{15,}|(?:[A-Z0-9]{4} ){3,}[0-9]+")
_DIGITS = re.compile(rf"[0-9](?:(?:{_GAP}|[()./\n]){{0,3}}[0-9]){{6,}}+")
_GROUP_END = re.compile(rf"[A-Za-z0-9]{_END}")
_SIGNS = re.compile(r"[^A-Za-z0-9]")
# The first digits and the lengths that the card schemes issue.
_ISSUED = re.compile(r"4\d{12}|3[0689]\d{12}|3[47]\d{13}|(?:2[2-7]|35|[456]\d)\d{14}|[46]\d{18}")
_CUE = re.compile(
    r"(?i)(?:phone|mobile|whatsapp|(?<![a-z])(?:t[eé]l(?:[eé]fon\w?)?|cell|fax|sms)(?![a-z])"
    r"|my number|(?:call|text|reach|ring) (?:me|us|him|her))[^0-9]*\Z"
)


def _compact(text: str) -> str:
    return _SIGNS.sub("", text).upper()


def _card(text: str) -> str | None:
    digits = _compact(text)
    return digits if _ISSUED.fullmatch(digits) and luhn.is_valid(digits) else None


def _iban(text: str) -> str | None:
    number = _compact(text)
    fits = len(number) == _iban_length(number[:2])
    return number if fits and iban.is_valid(number, check_country=False) else None


@cache
def _iban_length(country: str) -> int | None:
    """Any id such as "ab12cd" begins like an IBAN, and the full test is too slow for them all."""
    layout = numdb.get("iban").info(country)[0][1].get("bban")
    return 4 + sum(map(int, re.findall(r"\d+", layout))) if layout else None


def _international(text: str) -> str | None:
    try:
        number = phonenumbers.parse(f"+{_compact(text).removeprefix('00')}")
    except phonenumbers.NumberParseException:
        return None
    length = phonenumbers.is_possible_number_with_reason(number)
    is_whole = length == phonenumbers.ValidationResult.IS_POSSIBLE
    return str(number.national_number) if is_whole and len(_compact(text)) >= 8 else None


def _national(text: str) -> str | None:
    """Without the digit that is dialled only at home, so that it equals its international form."""
    digits = _compact(text)
    return digits[1:] if digits[0] == "0" or (digits[0], len(digits)) == ("1", 11) else digits


def _with_trunk_zero(text: str) -> str | None:
    is_date = re.match(r"\d\d([-./ ])\d\d\1(?:19|20)\d\d", text)
    return _national(text) if not is_date and 10 <= len(_compact(text)) <= 12 else None


class _Shape(NamedTuple):
    kind: Kind
    pattern: re.Pattern[str]
    value_of: Callable[[str], str | None]


def _shape(kind: Kind, pattern: str, value_of: Callable[[str], str | None]) -> _Shape:
    return _Shape(kind, re.compile(f"{_NUMBER_START}(?:{pattern}){_NUMBER_END}", re.A), value_of)


_SEP = rf"(?:{_GAP}|[./])"
_AREA = r"0[1-9]\d{0,3}"
_ANY_NUMBER = rf"\d(?:\)?{_SEP}?\(?\d){{6,18}}"
# Where two overlap, the earlier one here stands.
_NUMBERS = (
    _shape("phone", rf"\+[1-9](?:\)?{_SEP}?\(?\d){{7,16}}", _international),
    _shape("card", rf"\d{{13,19}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}", _card),
    _shape("card", rf"\d{{4}}(?:(?:{_GAP}{{1,3}}|[.\n])\d{{4}}){{3}}", _card),
    _shape("card", rf"\d{{4}}(?:{_GAP}\d{{4}}){{2,3}}{_GAP}\d{{2,3}}", _card),
    _shape("phone", rf"(?<!\d[- ])00[1-9]\d{{0,2}}(?:{_GAP}\d{{1,8}}){{2,5}}", _international),
    _shape(
        "phone",
        rf"(?<!\w-)(?:1{_SEP})?(?:\([2-9]\d\d\){_GAP}?|[2-9]\d\d{_SEP})\d{{3}}{_SEP}\d{{4}}(?!-\w)",
        _national,
    ),
    _shape(
        "phone",
        rf"(?<!\w[-/:])(?<!\d )(?:{_AREA}|\({_AREA}\))(?:{_SEP}\d{{2,8}}){{1,4}}(?!-\w)",
        _with_trunk_zero,
    ),
)
_OTHER_NUMBER = re.compile(f"{_NUMBER_START}{_ANY_NUMBER}{_NUMBER_END}", re.ASCII)
_DATE = re.compile(r"(?:19|20)\d\d-\d\d-\d\d|\d\d?([-./])\d\d?\1(?:19|20)\d\d")


def found_in(text: str) -> tuple[Found, ...]:
    """In the text's order, and none overlaps another."""
    return _remembered(text) if len(text) <= REMEMBERED_LENGTH else _search(text)


def kinds_in(*values: object) -> set[Kind]:
    """Of all the text in these JSON values."""
    return {one.kind for text in texts_in(values) for one in found_in(text) if one.is_sure}


def texts_in(value: object) -> Iterator[str]:
    """Keys and whole numbers too, since an address or a card number may be either."""
    if isinstance(value, str | int):
        yield unescaped(str(value))
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from texts_in(item)


def _search(text: str) -> tuple[Found, ...]:
    found = [*_keys(text), *_emails(text), *_ibans(text), *_numbers(text)]
    return tuple(sorted(_apart(sorted(found, key=lambda one: not one.is_sure), len(text))))


_remembered = lru_cache(maxsize=1024)(_search)


def _apart(found: Iterable[Found], length: int) -> Iterator[Found]:
    taken = bytearray(length)
    for one in found:
        if not any(taken[one.start : one.end]):
            taken[one.start : one.end] = b"\1" * (one.end - one.start)
            yield one


def _keys(text: str) -> Iterator[Found]:
    for match in _PRIVATE_KEY.finditer(text):
        yield Found(*match.span(), "key", match[0])
    if any(prefix in text for prefix in _KEY_PREFIXES):
        for match in _KEY.finditer(text):
            if not _WORDS_ONLY.fullmatch(match[0]):
                yield Found(*match.span(), "key", match[0])


def _emails(text: str) -> Iterator[Found]:
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        mailbox = _MAILBOX_BACKWARDS.match(text[max(0, at - LONGEST_MAILBOX) : at][::-1])
        if mailbox and not domain[0].lower().endswith(_FILE_ENDINGS):
            start = at - mailbox.end()
            address = text[start : domain.end()].replace("%40", "@").casefold()
            yield Found(start, domain.end(), "email", address)


def _ibans(text: str) -> Iterator[Found]:
    for match in _overlapping(_IBAN, text, 0, len(text)):
        if _IBAN_START.match(text, start := match.start() - 2):
            is_country = _iban_length(text[start : start + 2].upper())
            if is_country and (found := _longest(text, start, match.end(), "iban", _iban)):
                yield found
            elif shaped := _AS_IBAN.match(text, start, match.end()):
                yield Found(start, shaped.end(), "iban", _compact(shaped[0]), False)


def _numbers(text: str) -> Iterator[Found]:
    for digits in _DIGITS.finditer(text):
        # With room for "+(" before it, and for what tells whether it ends there.
        start, end = max(0, digits.start() - 2), digits.end() + 2
        for kind, pattern, value_of in _NUMBERS:
            for match in _overlapping(pattern, text, start, end):
                if found := _longest(text, *match.span(), kind, value_of):
                    yield found
        for match in _OTHER_NUMBER.finditer(text, start, end):
            yield _by_its_cue(text, match)


def _by_its_cue(text: str, match: re.Match[str]) -> Found:
    """Bare digits are as likely an order's number, unless the words before them say otherwise."""
    if len(digits := _compact(match[0])) > 12:
        return Found(*match.span(), "card", digits, is_sure=False)
    cue = _CUE.search(text, max(0, match.start() - CUE_REACH), match.start())
    is_sure = bool(cue) and not _DATE.match(match[0])
    return Found(*match.span(), "phone", _national(digits) or digits, is_sure)


def _overlapping(
    pattern: re.Pattern[str], text: str, start: int, end: int
) -> Iterator[re.Match[str]]:
    """A match that fails its test may hide one that begins inside it."""
    while match := pattern.search(text, start, end):
        yield match
        start = match.start() + 1


def _longest(
    text: str, start: int, end: int, kind: Kind, value_of: Callable[[str], str | None]
) -> Found | None:
    """A pattern cannot tell where a value ends and the next word or number begins."""
    for group in reversed([*_GROUP_END.finditer(text, start, end)]):
        if group.end() - start > 7 and (value := value_of(text[start : group.end()])):
            return Found(start, group.end(), kind, value)
    return None
