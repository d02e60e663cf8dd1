"""Certificates made by the openssl command."""

import ssl
import subprocess
from pathlib import Path

from harness.broker import HOST

CURVE = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256")
RSA = ("-newkey", "rsa:2048")


def openssl(*arguments: object) -> None:
    subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True)


class Authority:
    """Writes NAME.pem and NAME.key into its folder."""

    def __init__(self, folder: Path, name: str = "ca", parent: "Authority | None" = None) -> None:
        self.folder = folder
        self.certificate = folder / f"{name}.pem"
        self.key = folder / f"{name}.key"
        self._make(name, name, *CURVE, *(parent._signing() if parent else ()))

    def issue(self, name: str, common_name: str, kind: tuple[str, ...] = CURVE) -> Path:
        leaf = ("-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName=IP:{HOST}")
        self._make(name, common_name, *kind, *leaf, *self._signing())
        return self.folder / f"{name}.pem"

    def client(self, certificate: Path | None = None) -> ssl.SSLContext:
        """A client that trusts this authority alone."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.certificate)
        if certificate:
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
        return context

    def _signing(self) -> tuple[object, ...]:
        return "-CA", self.certificate, "-CAkey", self.key

    def _make(self, name: str, common_name: str, *options: object) -> None:
        files = ("-keyout", self.folder / f"{name}.key", "-out", self.folder / f"{name}.pem")
        subject = ("-utf8", "-subj", f"/O=Tests/CN={common_name}")
        openssl("req", "-x509", "-noenc", "-days", 30, *subject, *files, *options)


def self_signed(folder: Path, name: str, common_name: str) -> tuple[Path, Path]:
    """Writes NAME.pem, which is for loopback and is its own authority, and NAME.key."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    subject = ("-subj", f"/CN={common_name}", "-addext", f"subjectAltName=IP:{HOST}")
    files = ("-keyout", key, "-out", certificate)
    openssl("req", "-x509", "-noenc", "-newkey", "ed25519", *subject, *files)
    return certificate, key
