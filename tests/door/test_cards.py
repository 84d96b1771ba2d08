import pytest

from gaussianface.door.cards import Card, CardError

# Parity, facility code, card number and parity, as each format's definition lays them out.
CARDS = {
    "1 01111011 0001000111010111 0": (123, 4567),
    "1 0001001000110100 0101011001111000 1": (4660, 22136),
    "11 010011010010 10001010101001010010 0": (1234, 567890),
    "0 0001001000110100 1001001001111100000 0": (4660, 300000),
}


def card(bits):
    bits = bits.replace(" ", "")
    padded = bits + "1" * (-len(bits) % 8)  # A reader may leave anything after the last bit.
    return Card(int(padded, 2).to_bytes(len(padded) // 8), len(bits))


def refusal(card, *settings):
    with pytest.raises(CardError) as raised:
        card.badge(*settings)
    return str(raised.value)


@pytest.mark.parametrize(("bits", "fields"), CARDS.items())
def test_each_format_gives_its_number_and_no_flipped_bit_passes(bits, fields):
    (facility, number), bits = fields, bits.replace(" ", "")
    assert card(bits).badge() == card(bits).badge("number", facility) == str(number)
    assert card(bits).badge("facility-number") == f"{facility}-{number}"
    assert refusal(card(bits), "number", facility + 1) == "wrong_facility"
    for at in range(len(bits)):
        flipped = card(bits[:at] + "10"[int(bits[at])] + bits[at + 1 :])
        assert refusal(flipped) == refusal(flipped, "long-number") == "bad_parity"
        assert flipped.badge("hex") != card(bits).badge("hex")


def test_a_long_number_has_no_facility_code():
    assert card([*CARDS][1]).badge("long-number") == str(0x12345678)


@pytest.mark.parametrize("serial", ["0412AB00", "04A22B6A1F6480", "E004010012345678"])
def test_a_serial_number_is_its_hexadecimal_digits(serial):
    read = Card(bytes.fromhex(serial), 4 * len(serial))
    assert read.badge() == read.badge("hex") == serial
    assert refusal(read, "number", 12) == "wrong_facility"


def test_other_lengths_are_read_only_in_hex():
    assert refusal(card("1" * 48)) == "unknown_format"
    assert card("0" * 6 + "1" * 27).badge("hex") == "007FFFFFF"
    assert refusal(Card(b"", 0), "hex") == refusal(Card(b"\xff", 26)) == "unknown_format"
