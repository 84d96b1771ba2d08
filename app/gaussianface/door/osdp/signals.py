"""What the reader's lamp and buzzer do. OSDP counts time in tenths of a second."""

from osdp import Command, LEDColor, TemporaryLEDControlCode
from osdp.commands import LED, Buzzer, TemporaryLEDParams


def _lamp(colour: LEDColor, tenths: int, blink: int = 0) -> LED:
    """For a while only, so that the panel's own colour comes back even if the door dies."""
    lit = TemporaryLEDParams(
        on_color=colour, on_count=blink or 10, off_count=blink, timer_count=tenths
    )
    return LED(temporary=lit)


def _beeps(count: int, tenths: int = 1) -> Buzzer:
    return Buzzer(on_count=tenths, off_count=1, rep_count=count)


# Many readers have only red, green and amber, and the first two mean shut and open.
PROMPTS: dict[str, list[Command]] = {
    "face_camera": [_lamp(LEDColor.Amber, 150)],
    "turn_left": [_lamp(LEDColor.Amber, 150, blink=4), _beeps(1)],
    "turn_right": [_lamp(LEDColor.Amber, 150, blink=1), _beeps(2)],
}
NO_PROMPT: list[Command] = [
    LED(temporary=TemporaryLEDParams(control_code=TemporaryLEDControlCode.Cancel))
]
OPENED: list[Command] = [_lamp(LEDColor.Green, 30), _beeps(1)]
REFUSED: list[Command] = [_lamp(LEDColor.Red, 20, blink=2), _beeps(1, tenths=8)]
