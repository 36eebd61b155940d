"""A browser reaches HTTPS and WebSockets through a proxy by CONNECT. The edge ends such a tunnel itself."""

import asyncio
import base64
import hashlib
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple

from aiohttp import web

from crosscause.files.scratch import scratch_folder


async def accept_tunnel(request: web.BaseRequest, server: web.Server, *, secure: bool) -> web.StreamResponse:
    """Serve what comes through the tunnel as a new connection. The response returned is never sent."""
    if transport := request.transport:
        connection = transport.get_extra_info("socket").dup()
        transport.abort()
        with suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            tls = own_certificate().context if secure else None
            await asyncio.get_running_loop().connect_accepted_socket(server, connection, ssl=tls)
            return web.Response()
        connection.close()
    return web.Response()


class Certificate(NamedTuple):
    context: ssl.SSLContext
    key_hash: str
    """In the form by which Chromium is told to trust one key."""


@cache
def own_certificate() -> Certificate:
    """Only the recorded browser is told to accept it. The proxy checks the real server's certificate in its stead."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    context, pem = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), self_signed("edge")
    with scratch_folder() as folder:
        (folder / "edge.pem").write_bytes(pem)
        context.load_cert_chain(folder / "edge.pem")
    key = x509.load_pem_x509_certificate(pem).public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return Certificate(context, base64.b64encode(hashlib.sha256(key).digest()).decode())


def self_signed(host: str) -> bytes:
    """A new key and its certificate, in PEM form."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host)])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=30))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(pem)
