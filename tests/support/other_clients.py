"""CompreFace's and AWS's own clients, aimed at a test server, and raw calls of their routes."""

import os
import sys
from pathlib import Path

import boto3
import botocore.session

# The SDK pins a requests-toolbelt that looks for a module which urllib3 2 has dropped.
import urllib3.contrib
from botocore.config import Config
from botocore.loaders import create_loader

urllib3.contrib.appengine = sys.modules["urllib3.contrib.appengine"] = None

from compreface import CompreFace  # noqa: E402

ADMIN, DOOR = "chief", "front"
LOADER = create_loader()  # Shared, so that the descriptions of all AWS's services are read once.


def keep_clients_on_loopback(monkeypatch):
    """The clients read none of this machine's AWS settings, and use no proxy."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def content_of(photo):
    return photo.read_bytes() if isinstance(photo, Path) else photo


def compreface_sdk(server, **options):
    return CompreFace("http://127.0.0.1", str(server.base_url.port), options)


def rekognition(server, secret=DOOR, token=None, path=""):
    (session := botocore.session.Session()).register_component("data_loader", LOADER)
    return boto3.Session(botocore_session=session).client(
        "rekognition",
        endpoint_url=server.url + path,
        region_name="eu-west-1",
        aws_access_key_id="any",
        aws_secret_access_key=secret,
        aws_session_token=token,
        config=Config(proxies={}, retries={"total_max_attempts": 1}),
    )


def compare_faces(client, source, target, **options):
    images = {"SourceImage": source, "TargetImage": target}
    return client.compare_faces(
        **{name: {"Bytes": content_of(photo)} for name, photo in images.items()}, **options
    )


def call(server, method, path, key=ADMIN, **arguments):
    return server.request(method, f"/api/v1{path}", headers={"x-api-key": key}, **arguments)


def send_file(server, path, photo, key=ADMIN, **options):
    return call(
        server, "POST", path, key, files={"file": content_of(photo)}, params=options or None
    )


def add_face(server, subject, photo):
    reply = send_file(server, "/recognition/faces", photo, subject=subject)
    assert reply.status_code == 201, reply.text
    return reply.json()["image_id"]


def recognised(server, photo, key=DOOR, **options):
    """For each face, its only (subject, similarity)."""
    reply = send_file(server, "/recognition/recognize", photo, key, **options)
    assert reply.status_code == 200, reply.text
    found = [face["subjects"] for face in reply.json()["result"]]
    return [(only["subject"], only["similarity"]) for (only,) in found]


def verification(server, source, target, key=DOOR, **options):
    files = {"source_image": content_of(source), "target_image": content_of(target)}
    return call(server, "POST", "/verification/verify", key, files=files, params=options)


def similarities(reply):
    assert reply.status_code == 200, reply.text
    return [face["similarity"] for face in reply.json()["result"][0]["face_matches"]]


def refusal(reply):
    """The status and code of an error in CompreFace's shape."""
    assert reply.headers["content-type"] == "application/json"
    assert reply.json().keys() == {"message", "code"}
    assert reply.json()["message"]
    return reply.status_code, reply.json()["code"]
