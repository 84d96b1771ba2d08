"""Open an RTSP stream, after one login of our own. FFmpeg does not say why it failed."""

import base64
import hashlib
import http.client
import secrets
import socket
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import parse_http_list, parse_keqv_list

from gaussianface.door.camera.capture import Capture
from gaussianface.door.camera.stream import OPEN_SECONDS, CameraError, require_success, unreachable
from gaussianface.door.tls import trusting

PORTS = {"rtsp": 554, "rtsps": 322}


def open_rtsp(address: str, authority: Path | None) -> Capture:
    url = urlsplit(address)
    bare = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    try:
        with _connect(url, authority) as connection:
            status, offers = _describe(connection, bare, "CSeq: 1")
            if status == 401 and url.username:
                login = f"CSeq: 2\r\nAuthorization: {_answer(offers, url, bare)}"
                try:  # Some cameras tie their offer to the connection, and others hang up.
                    status, _ = _describe(connection, bare, login)
                except ConnectionError:
                    with _connect(url, authority) as second:
                        status, _ = _describe(second, bare, login)
    except (OSError, ValueError, LookupError, http.client.HTTPException) as error:
        raise unreachable(error) from None
    require_success(status)
    return Capture(address, authority)


def _connect(url: SplitResult, authority: Path | None) -> socket.socket:
    plain = socket.create_connection((url.hostname, url.port or PORTS[url.scheme]), OPEN_SECONDS)
    if url.scheme == "rtsp":
        return plain
    return trusting(authority).wrap_socket(plain, server_hostname=url.hostname)


def _describe(connection: socket.socket, address: str, headers: str) -> tuple[int, list[str]]:
    """The reply's status, and the ways to log in that it offers."""
    request = f"DESCRIBE {address} RTSP/1.0\r\nAccept: application/sdp\r\n{headers}\r\n\r\n"
    connection.sendall(request.encode())
    with connection.makefile("rb") as reply:
        if not (first_line := reply.readline(1024)):
            raise ConnectionResetError
        fields = http.client.parse_headers(reply)
        reply.read(min(int(fields.get("Content-Length", 0)), 2**16))
    return int(first_line.split()[1]), fields.get_all("WWW-Authenticate", [])


def _answer(offers: list[str], url: SplitResult, address: str) -> str:
    """By RFC 2617, in the ways that FFmpeg can repeat: an MD5 digest, or else the password."""
    user, password = unquote(url.username or ""), unquote(url.password or "")
    for scheme, _, rest in (offer.partition(" ") for offer in offers):
        if scheme.lower() != "digest":
            continue
        offer = parse_keqv_list(parse_http_list(rest))
        if offer.get("algorithm", "MD5").upper() != "MD5":
            continue
        fields = {"username": user, "uri": address}
        fields |= {name: offer[name] for name in ("realm", "nonce", "opaque") if name in offer}
        nonce, counted = offer["nonce"], ""
        if "qop" in offer:
            fields["cnonce"], counted = secrets.token_hex(8), ", qop=auth, nc=00000001"
            nonce = f"{nonce}:00000001:{fields['cnonce']}:auth"
        secret = _md5(user, offer["realm"], password)
        fields["response"] = _md5(secret, nonce, _md5("DESCRIBE", address))
        return "Digest " + ", ".join(f'{name}="{text}"' for name, text in fields.items()) + counted
    if any(offer.lower().startswith("basic") for offer in offers):
        return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
    raise CameraError(
        "The camera offers only digests, such as SHA-256, that FFmpeg cannot make for RTSP. "
        "In the camera's settings, set RTSP's digest algorithm to MD5."
    )


def _md5(*parts: str) -> str:
    return hashlib.md5(":".join(parts).encode(), usedforsecurity=False).hexdigest()
