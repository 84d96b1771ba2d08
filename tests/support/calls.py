"""Short ways to call the subject routes."""

from pathlib import Path
from urllib.parse import quote


def _files(photo):
    return {"image": photo.read_bytes() if isinstance(photo, Path) else photo}


def path_of(subject):
    return f"/v1/subjects/{quote(subject, safe='')}"


def enrol(server, subject, photo, **options):
    return server.post(f"{path_of(subject)}/faces", files=_files(photo), params=options)


def update(server, subject, **changes):
    return server.patch(path_of(subject), json=changes)


def put(server, subject, **details):
    return server.put(path_of(subject), json=details)


def make_key(server, name="Lobby", role="door", **limits):
    return server.post("/v1/keys", json={"name": name, "role": role, **limits})


def verify(server, subject, photo, **options):
    return server.post(f"{path_of(subject)}/verify", files=_files(photo), params=options)


def identify(server, photo, **options):
    return server.post("/v1/identify", files=_files(photo), params=options)


def listed(server, **options):
    page = server.get("/v1/subjects", params={"limit": 1000, **options}).json()
    return [subject["subject_id"] for subject in page["subjects"]]


def trail(server, **options):
    entries = server.get("/v1/audit", params=options).json()["entries"]
    return [(each["action"], each["subject_id"], each["decision"]) for each in reversed(entries)]
