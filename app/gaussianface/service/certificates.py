"""Check the files for HTTPS at start-up. OpenSSL's own errors name neither file nor cause."""

import logging
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from gaussianface.errors import SettingsError
from gaussianface.settings import PREFIX, Settings

CERTIFICATE, KEY = f"{PREFIX}TLS_CERTIFICATE", f"{PREFIX}TLS_KEY"

log = logging.getLogger(__name__)


def check_certificate(settings: Settings, now: float) -> None:
    if not settings.tls_certificate and not settings.tls_key:
        return
    chain, secret = _read(settings.tls_certificate, CERTIFICATE), _read(settings.tls_key, KEY)
    try:
        certificate = x509.load_pem_x509_certificates(chain)[0]
    except ValueError:
        raise SettingsError(
            "This file has no certificate in PEM. Convert a .pfx or .cer file with `openssl`.",
            CERTIFICATE,
        ) from None
    try:
        key = load_pem_private_key(secret, password=None)
    except TypeError:
        raise SettingsError("Remove the key's password, with `openssl pkey`.", KEY) from None
    except ValueError:
        raise SettingsError("This file has no private key in PEM.", KEY) from None
    if key.public_key() != certificate.public_key():
        raise SettingsError("This is not the key of the first certificate in the other file.", KEY)
    if (end := certificate.not_valid_after_utc).timestamp() < now:
        log.warning("The certificate expired on %s, so clients will refuse it.", end.date())


def _read(path: Path | None, setting: str) -> bytes:
    if path is None:
        raise SettingsError("HTTPS needs both a certificate and its key. Set this too.", setting)
    try:
        return path.read_bytes()
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.", setting) from error
