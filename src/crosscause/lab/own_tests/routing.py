"""The environment variables that send a test command's traffic through the proxy."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from yarl import URL

from crosscause.lab.proxy.tunnel import own_certificate
from crosscause.lab.proxy.upstream import Upstream

BASE_URL_VARIABLES = ("BASE_URL", "PLAYWRIGHT_TEST_BASE_URL", "PYTEST_BASE_URL")

_HOOK = Path(__file__).with_name("reroute.cjs")


@dataclass
class Routing:
    upstreams: Sequence[Upstream]
    """The app's own comes first."""
    address: str
    tls_address: str
    keeps_origin: bool
    """If false, the tests take the proxy's address for the app's."""
    refusal_file: Path | None
    """Given if the tests must not bypass the proxy. `reroute.cjs` makes it when it stops a browser that would."""

    @property
    def is_required(self) -> bool:
        return self.refusal_file is not None

    @property
    def refused_a_browser(self) -> bool:
        return self.keeps_origin and self.refusal_file is not None and self.refusal_file.exists()

    @property
    def base_url(self) -> str:
        app = self.upstreams[0]
        origin = str(app.origin) if self.keeps_origin else self.address
        return origin + ("" if app.base_path == "/" else app.base_path)

    def past_proxy(self) -> dict[str, str]:
        """For a run that reaches the site directly."""
        return dict.fromkeys(BASE_URL_VARIABLES, self.base_url)

    def through_proxy(self) -> dict[str, str]:
        if not self.keeps_origin:
            return dict.fromkeys(BASE_URL_VARIABLES, self.base_url)
        settings = {
            "routes": [self._route(upstream.origin) for upstream in self.upstreams],
            "keyHash": own_certificate().key_hash,
            "refusalFile": self.refusal_file and str(self.refusal_file),
        }
        options = f"{os.environ.get('NODE_OPTIONS', '')} --require {json.dumps(str(_HOOK), ensure_ascii=False)}"
        return self.past_proxy() | {"CROSSCAUSE_ROUTES": json.dumps(settings), "NODE_OPTIONS": options.strip()}

    def _route(self, origin: URL) -> dict[str, object]:
        proxy = URL(self.tls_address if origin.scheme == "https" else self.address)
        return {"host": origin.host_subcomponent, "port": origin.port, "proxyPort": proxy.port}
