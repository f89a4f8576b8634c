"""What counts as personal data, and what stands in its place."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import luhn

from switchgate.personal.finding import found_in, kinds_in
from switchgate.personal.masking import Mask
from switchgate.schemas.prompt import Prompt

CARD, OTHER_CARD, IBAN = "4111 1111 1111 1111", "5555555555554444", "DE89 3704 0044 0532 0130 00"
# In pieces, so that no scanner of repositories takes them for real ones.
KEYS = ["sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8t", "AKIA" + "IOSFODNN7EXAMPLE", "ghp_" + "a1B2" * 9]
VALUES = {
    "email": ["jane.o'neil+shop@mail.example.co.uk", "josé@bücher.de", "j%40x.io"],
    "phone": [
        *("+1 415 555 2671", "+14155552671", "+44 (0)20 7946 0958", "+49 30 901820"),
        *("(415) 555-2671", "415-555-2671", "415.555.2671", "1-800-555-0199", "555-123-4567"),
        *("020 7946 0958", "06 12 34 56 78", "0049 171 2345678"),
    ],
    "card": [CARD, OTHER_CARD, "4111-1111-1111-1111", "3782 822463 10005", "3782 8224 6310 005"],
    "iban": [IBAN, "GB82WEST12345698765432", "fr14 2004 1010 0505 0001 3m02 606"],
    "key": [*KEYS, "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxMjM0In0.dBjftJeZ4CVP-mB92K27uhbUJU1p"],
}
SURROUNDINGS = ["{}", "It is {}.", "({})", "'{}', and so on", "请用{}联系", '{{"to": "a\\n{}\\n"}}']


def masked(*values):
    return Mask(*values)(list(values))


@pytest.mark.parametrize("kind, value", [(kind, one) for kind in VALUES for one in VALUES[kind]])
def test_a_value_is_found_whole_wherever_it_stands(kind, value):
    for around in SURROUNDINGS:
        assert masked(around.format(value)) == [around.format(f"[{kind.upper()}_1]")]


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112, DE89 3704 0044 0532 0130 01 and 0000 0000 0000 0000",
        "Order 4155552671 of 2026-05-31 10:30:00, at 1748685000000, on 01.02.2026 10.30",
        "0.4111111111111111, +37.7749295, 192.168.100.200, $1 234 567 890, 978-0-306-40615-7",
        "550e8400-e29b-41d4-a716-446655440000, ORD-415-555-2671, credit_card_4421486",
        "logo@2x.png, react@18.2.0, @jane.doe, sk-learn-based-classifier, task-a1b2c3d4e5f6a7b8c9",
        "Call me on 2026-05-31, or the hotel about 12345678.",
    ],
)
def test_what_only_looks_like_it_is_left(text):
    assert not kinds_in(text)
    assert masked(text) == [text]


def test_a_value_is_parted_from_the_numbers_around_it():
    text = f"In 2024 {CARD} 123 12/28, {IBAN} EUR 20, +1 415 555 2671 20 times, phone: 4085550123"
    assert masked(text) == [
        "In 2024 [CARD_1] 123 12/28, [IBAN_1] EUR 20, [PHONE_1] 20 times, phone: [PHONE_2]"
    ]


def test_a_value_keeps_its_placeholder_however_it_is_written():
    asked = f"{CARD}, {OTHER_CARD}, Jo@X.io, +44 20 7946 0958, +1 415 555 2671, {IBAN}"
    said = "5555-5555-5555-4444 jo@x.io 020 7946 0958 or 4155552671 or de89370400440532013000"
    assert masked(asked, said)[1] == "[CARD_2] [EMAIL_1] [PHONE_1] or [PHONE_2] or [IBAN_1]"


@given(st.text("0123456789", min_size=14, max_size=14), st.integers(0, 15), st.integers(1, 9))
def test_a_card_with_one_wrong_digit_neither_passes_for_it_nor_gives_it_away(middle, place, by):
    card = f"4{middle}{luhn.calc_check_digit(f'4{middle}')}"
    wrong = f"{card[:place]}{(int(card[place]) + by) % 10}{card[place + 1 :]}"
    lost = card[:place] + card[place + 1 :]
    assert masked(card, wrong, lost) == ["[CARD_1]", "[CARD_2]", "[CARD_3]"]


def test_a_wrong_iban_or_phone_number_is_masked_beside_the_right_one():
    wrong = f"{IBAN[:-1]}7 and 4155552672"
    assert masked(f"{IBAN} (415) 555-2671", wrong)[1] == "[IBAN_2] and [PHONE_2]"


def test_an_answer_that_writes_a_placeholder_does_not_pass_for_the_value():
    assert masked(CARD, "[CARD_1]") == ["[CARD_2]", "[CARD_1]"]


def test_the_numbers_do_not_tell_whose_answer_is_whose():
    prompt, one, other = Prompt([]), {"content": "a@x.io"}, {"content": "b@x.io"}
    assert Mask.of_pair(prompt, one, other)(one) == Mask.of_pair(prompt, other, one)(one)


def test_arguments_stay_json():
    [arguments] = masked(json.dumps({"card": int(OTHER_CARD), "jo@x.io": 2, "ok": True}))
    assert json.loads(arguments) == {"card": "[CARD_1]", "[EMAIL_1]": 2, "ok": True}


@given(st.lists(st.sampled_from([*"@.-+( 14", "ab", "DE89", "\\n", CARD, "jo@x.io", KEYS[0]])))
def test_finds_never_overlap(pieces):
    places = [place for one in found_in("".join(pieces)) for place in one[:2]]
    assert places == sorted(places)
