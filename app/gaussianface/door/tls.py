"""Whom the door trusts over TLS, and what to tell an installer when it does not."""

import ssl
from pathlib import Path

# By OpenSSL's X509_V_ERR codes.
NOT_YET_VALID, EXPIRED, WRONG_HOST, WRONG_ADDRESS = 9, 10, 62, 64


def trusting(authority: Path | None) -> ssl.SSLContext:
    """Trusts the authorities in this PEM file, or else the system's."""
    context = ssl.create_default_context(cafile=authority)
    if authority:
        # Python 3.13 turns this on, and so refuses an authority made by Mosquitto's own recipe.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def why_untrusted(error: ssl.SSLCertVerificationError, setting: str) -> str:
    if error.verify_code in (NOT_YET_VALID, EXPIRED):
        advice = "Renew it, or set this machine's clock."
    elif error.verify_code in (WRONG_HOST, WRONG_ADDRESS):
        advice = "Use a name that it holds, or add this one to its subjectAltName."
    else:
        advice = f"Name the authority that signed it in `{setting}`."
    return f"certificate is not trusted ({error.verify_message.rstrip('.')}). {advice}"
