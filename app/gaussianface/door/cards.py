"""Turn the bits that a reader sends into a badge."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

CardFormat: TypeAlias = Literal["number", "facility-number", "long-number", "hex"]

EVEN, ODD = 0, 1
SERIAL_LENGTHS = (32, 56, 64, 80)  # A chip's serial number, which has no parity.
MOST_BITS = 512


class Layout(NamedTuple):
    """Bits are counted from 0, in the order in which they are sent."""

    facility: slice
    number: slice
    parities: list[tuple[int, Sequence[int]]]
    """Whether the sum of some bits is even or odd. They include the parity bit."""


LAYOUTS = {
    # HID's H10301, H10306, Corporate 1000 and H10304.
    26: Layout(slice(1, 9), slice(9, 25), [(EVEN, range(13)), (ODD, range(13, 26))]),
    34: Layout(slice(1, 17), slice(17, 33), [(EVEN, range(17)), (ODD, range(17, 34))]),
    35: Layout(
        slice(2, 14),
        slice(14, 34),
        [
            (EVEN, [1, *(bit for bit in range(2, 34) if bit % 3 != 1)]),
            (ODD, [34, *(bit for bit in range(1, 33) if bit % 3 != 0)]),
            (ODD, range(35)),
        ],
    ),
    37: Layout(slice(1, 17), slice(17, 36), [(EVEN, range(19)), (ODD, range(18, 37))]),
}


class CardError(Exception):
    """Its text is the event's reason."""


class Card(NamedTuple):
    """As the reader sent it, and as the panel gets it."""

    data: bytes
    length: int
    """In bits. They start at the top of the first byte."""
    wiegand: bool = True
    """Whether the reader called it Wiegand data, or named no format."""

    @property
    def bits(self) -> str:
        return "".join(f"{byte:08b}" for byte in self.data)[: self.length]

    @property
    def facility(self) -> int | None:
        layout = LAYOUTS.get(self.length)
        return int(self.bits[layout.facility], 2) if layout else None

    def badge(self, card_format: CardFormat = "number", facility_code: int | None = None) -> str:
        bits, layout = self.bits, LAYOUTS.get(self.length)
        known = layout or self.length in SERIAL_LENGTHS or card_format == "hex"
        if not (known and 0 < self.length == len(bits) <= MOST_BITS):
            raise CardError("unknown_format")
        # Other makers' cards have these lengths and other parities. In hex, every bit counts.
        parities = layout.parities if layout and card_format != "hex" else []
        if any(sum(bits[at] == "1" for at in places) % 2 != odd for odd, places in parities):
            raise CardError("bad_parity")
        if facility_code not in (None, self.facility):
            raise CardError("wrong_facility")
        if not layout or card_format == "hex":
            return f"{int(bits, 2):0{(self.length + 3) // 4}X}"
        if card_format == "long-number":
            return str(int(bits[layout.facility] + bits[layout.number], 2))
        number = int(bits[layout.number], 2)
        return str(number) if card_format == "number" else f"{self.facility}-{number}"
