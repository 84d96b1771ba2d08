"""What an admin should do about a door, in words."""

from gaussianface.people.doors.refusals import Refusing

RUN_CHECK = "Run `gaussianface door` with `--check` on its machine."
CARD_SETTINGS = "Check the door's `card_format` and `facility_code`, and people's badges."

DOWN = {
    "camera_down": "Its camera sends no picture. Check the camera's power, cable and password.",
    "camera_frozen": "Its camera's picture does not change. Restart the camera, or light the room.",
    "broker_down": "It cannot reach its MQTT broker, so no lock opens. Check the broker.",
    "reader_down": "Its badge reader does not answer. Check the reader's power, cable and key.",
    "panel_down": "The access-control panel does not answer. Check its cable, address and key.",
    "offline": "It was stopped. Start it again, or revoke its key if the door is gone.",
}
STILL_WORKING = {
    "reader_tamper": "Its badge reader reports tampering. Go and look at the reader.",
    "room_unknown": "It has not seen the room empty yet. Light the room, and step out of view.",
    "events_dropped": "Cards reach the panel, but no event reaches the MQTT broker. Check it.",
    "record_failed": "It cannot write to its `state_dir`, so an outage's visits could be lost.",
}
CAUSES = {
    "dark": "Faces are too dark. Add light that falls on them from the front.",
    "overexposed": "Faces are too bright. Shade the spot, or lower the camera's exposure.",
    "small_face": "Faces are too small. Move the camera closer, zoom in, or use its main stream.",
    "steep": "Faces are seen at a steep angle, from above or below. Put the camera at eye level.",
    "turned_away": "Faces are seen from the side. Put the camera where people look as they arrive.",
    "cut_off": "Faces are cut off by the picture's edge. Aim the camera at where people stand.",
    "blurred": "Faces are blurred. Clean and focus the lens, and shorten the camera's exposure.",
    "no_face": "It finds no face. Check that the camera is uncovered, at eye level and has light.",
    "uncertain": "Faces fall just short of a match. Enrol people again, with this camera.",
    "no_match": "Clear faces do not match their badges. Check who holds which badge, and their "
    "photos. If those are right, somebody is trying other people's badges.",
    "room_unknown": STILL_WORKING["room_unknown"],
    "poster": "It takes a face for part of the room. Take down any picture of a face in view.",
    "scene_hidden": "It cannot see the room round people's heads. Fix the camera firmly, and "
    "leave space above and beside a head.",
    "wrong_side": "People seem to turn the wrong way. If the camera mirrors its picture, turn "
    "that off or set `mirrored`.",
    "not_live": "It takes real faces for prints or screens. Use a head turn to check liveness.",
    "too_late": "Answers come too late to open it. Check the network and the service's load.",
    "fmr_unsupported": "It asks for a lower false-match rate than the model has. Raise its `fmr`.",
    "fmr_too_lax": "The tablet's key allows a laxer rate than its lock takes. Pair it again.",
    "liveness_unavailable": "It needs a liveness model, and none is loaded. Use a head turn.",
    "model_mismatch": "People were enrolled with a model that is missing. Enrol them again.",
    "unavailable": "Stored faces cannot be read. Check the service's encryption key.",
    "not_found": f"It reads badges that nobody with a face holds. {CARD_SETTINGS}",
    "bad_parity": f"Cards arrive garbled. Check the reader's cable. {CARD_SETTINGS}",
    "wrong_facility": f"Cards have another site's code. {CARD_SETTINGS}",
    "unknown_format": f"Cards have an unknown format. {CARD_SETTINGS}",
}
CAUSES |= dict.fromkeys(
    ("timed_out", "expired", "abandoned", "turned_early", "no_movement", "face_changed"),
    "People do not finish the head turn. Put up a sign that tells them what to do, and check "
    "that the camera sends five frames a second or more.",
)

SILENT = "It has stopped reporting. Check its machine's power and network."
RELAY = "The command that opens this tablet's lock has a fault."
OLD_KEY = "It still uses a key that has expired or been revoked. Give it the new one."
NEW_KEY = "Make a new key with the same name, and give it to the door."
EXPIRED = f"Its key has expired. {NEW_KEY}"
EXPIRING = f"Its key expires within a week. {NEW_KEY}"
REVOKED = f"Its key was revoked. {NEW_KEY} If the door is gone, it leaves this list in a week."


def for_status(status: str, problem: str | None) -> str:
    words = (DOWN | STILL_WORKING).get(status, f"It reports the fault {status}. {RUN_CHECK}")
    return f"{words} It says: {problem}" if problem else words


def for_refusals(refusing: Refusing) -> str:
    cause, refused, visits = refusing
    words = CAUSES.get(cause, f"The usual reason is {cause}. Read its refusals in the trail.")
    return f"{words} It refused the first try in {refused} of its last {visits} visits."
