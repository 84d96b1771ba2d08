"""HTTPS from a certificate and a key, and through the Compose profile's Caddyfile."""

import json
import re
import shutil
import ssl
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import pytest
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, Encoding

from brokers import Daemon
from certificates import Certificate
from gaussianface.errors import SettingsError
from gaussianface.service.certificates import check_certificate
from gaussianface.settings import Settings
from photos import ROOT
from servers import bearer, environment, eventually, free_port, run, serving

LIVENESS = {"liveness_only": True}


def test_it_serves_https_alone_and_the_images_health_check_follows(tmp_path, client):
    made = Certificate(tmp_path)
    # As Notepad saves it.
    made.key_file.write_bytes(made.key_file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    check = json.loads(re.search(r"HEALTHCHECK .* CMD (.*)", (ROOT / "Dockerfile").read_text())[1])
    with serving(tmp_path, **made.settings) as server:
        assert server.post("/v1/challenges", json=LIVENESS).json()["url"].startswith(server.url)
        with pytest.raises(httpx.TransportError):
            server.get(f"{server.url.replace('https', 'http')}/healthz")
        for each, settings in ((server, made.settings), (client, {})):
            variables = environment(port=each.base_url.port, **settings)
            subprocess.run([sys.executable, *check[1:]], env=variables, check=True)


def test_each_fault_in_the_files_is_named(tmp_path, caplog):
    made, other = Certificate(tmp_path), Certificate(tmp_path / "other", days=-1)
    (der := tmp_path / "site.cer").write_bytes(made.certificate.public_bytes(Encoding.DER))
    (locked := tmp_path / "locked.pem").write_bytes(made.key_text(BestAvailableEncryption(b"word")))
    for certificate, key, words in [
        (made.file, None, "TLS_KEY: HTTPS needs both"),
        (None, made.key_file, "TLS_CERTIFICATE: HTTPS needs both"),
        (tmp_path / "gone", made.key_file, "TLS_CERTIFICATE: Cannot read"),
        (der, made.key_file, "no certificate in PEM"),
        (made.key_file, made.file, "no certificate in PEM"),
        (made.file, made.file, "no private key"),
        (made.file, locked, "password"),
        (made.file, other.key_file, "not the key"),
    ]:
        with pytest.raises(SettingsError, match=words):
            check_certificate(Settings(tls_certificate=certificate, tls_key=key), time.time())
    check_certificate(Settings(**other.settings), time.time())
    assert "expired on" in caplog.text
    refused = run("serve", workers=1, data_dir=tmp_path, tls_certificate=made.file)
    assert (refused.returncode, "GAUSSIANFACE_TLS_KEY" in refused.stderr) == (2, True)


@pytest.mark.skipif(not shutil.which("caddy"), reason="needs caddy")
def test_the_caddyfile_serves_a_lan_under_its_own_authority(tmp_path, server_on):
    server, port, text = server_on("sqlite"), free_port(), (ROOT / "deploy/Caddyfile").read_text()
    on_loopback = f"admin off\ndefault_bind 127.0.0.1\nhttp_port {free_port()}\nhttps_port {port}"
    text = text.replace("gaussianface:8000", server.url).replace("admin off", on_loopback)
    (tmp_path / "Caddyfile").write_text(text)
    variables = {"DOMAIN": "127.0.0.1", "CADDY_TLS": "internal", "HOME": tmp_path}
    variables["XDG_DATA_HOME"] = tmp_path
    root = tmp_path / "caddy/pki/authorities/local/root.crt"

    def make_challenge():
        with suppress(httpx.TransportError, OSError):  # Until the certificate is issued.
            trust = ssl.create_default_context(cafile=root)
            with httpx.Client(verify=trust, trust_env=False, headers=bearer("chief")) as caller:
                return caller.post(f"https://127.0.0.1:{port}/v1/challenges", json=LIVENESS)

    with Daemon([shutil.which("caddy"), "run"], port, tmp_path, env=variables):
        link = eventually(make_challenge).json()["url"]
    assert link.startswith(f"https://127.0.0.1:{port}/challenge/")
