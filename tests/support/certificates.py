"""A certificate for 127.0.0.1 and localhost, which is its own authority."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


class Certificate:
    def __init__(self, folder, days=1):
        folder.mkdir(exist_ok=True)
        self.key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        name = x509.Name.from_rfc4514_string("CN=Loopback")
        address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
        loopback = x509.SubjectAlternativeName([address, x509.DNSName("localhost")])
        period = now - timedelta(days=9), now + timedelta(days=days)
        builder = x509.CertificateBuilder(name, name, self.key.public_key(), 1, *period)
        self.certificate = builder.add_extension(loopback, False).sign(self.key, hashes.SHA256())
        self.file, self.key_file = folder / "certificate.pem", folder / "key.pem"
        self.file.write_bytes(self.certificate.public_bytes(Encoding.PEM))
        self.key_file.write_bytes(self.key_text(NoEncryption()))
        self.trust = ssl.create_default_context(cafile=self.file)
        self.settings = {"tls_certificate": self.file, "tls_key": self.key_file}

    def key_text(self, encryption):
        return self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, encryption)
