"""The one HTML page, with its styles and scripts inside it. A report is that page with its documents inside it too."""

import base64
import secrets
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Template

from crosscause.viewer.documents import encode

WEB = Path(__file__).parent / "web"


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def build_page(settings: Mapping[str, object], documents: Mapping[str, str] | None = None) -> tuple[str, str]:
    """The HTML and its content security policy.

    `documents` holds encoded JSON by path. Without it, the page asks the server that it came from.
    """
    nonce, origin = secrets.token_hex(16), "'self'" if documents is None else ""
    # Trusted types make the browser refuse any attempt to turn a string into markup.
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data: {origin}; "
        f"connect-src {origin or 'data:'}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    html = Template((WEB / "index.html").read_text("utf-8"), autoescape=True).render(
        nonce=nonce,
        policy=policy,
        icon=data_url((WEB / "icon.svg").read_bytes(), "image/svg+xml"),
        styles="".join(path.read_text("utf-8") for path in sorted((WEB / "css").glob("*.css"))),
        imports=encode({"imports": _modules()}),
        settings=encode({**settings, "served": documents is None}),
        documents=documents or {},
    )
    return html, policy


def _modules() -> dict[str, str]:
    """A page opened from a file may not import files, so an import map carries each module as a data URL."""
    names = {f"viewer/{path.relative_to(WEB / 'js').as_posix()}": path for path in sorted((WEB / "js").rglob("*.js"))}
    return {
        name: data_url(path.read_bytes() + f"//# sourceURL={name}".encode(), "text/javascript")
        for name, path in names.items()
    }
