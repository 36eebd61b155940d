"""Which model to use and how to reach it. Keys come from the environment and are never stored."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import Field, field_serializer, field_validator

from crosscause.agents.defaults import DEFAULT_RETRIES, Effort
from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError, unknown_name
from crosscause.redaction.keys import MASK, keep_secret, masked


class Provider(NamedTuple):
    key_variables: tuple[str, ...]
    address_variable: str
    price_list: str | None
    format: str | None = "openai"
    """The wire format in which the gateway reaches it. `None` if the gateway cannot sign in there."""
    needs_key: bool = True
    default_address: str | None = None


PROVIDERS = {
    "openai": Provider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", "openai"),
    "openai-responses": Provider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", "openai"),
    "anthropic": Provider(("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", "anthropic", "anthropic"),
    "google": Provider(("GOOGLE_API_KEY", "GEMINI_API_KEY"), "GOOGLE_GEMINI_BASE_URL", "google", "google"),
    "azure": Provider(("AZURE_OPENAI_API_KEY",), "AZURE_OPENAI_ENDPOINT", "azure"),
    "bedrock": Provider(
        ("AWS_BEARER_TOKEN_BEDROCK",), "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "aws", None, needs_key=False
    ),
    "vertex": Provider(("GOOGLE_CLOUD_API_KEY",), "GOOGLE_VERTEX_BASE_URL", "google", None, needs_key=False),
    "openrouter": Provider(
        ("OPENROUTER_API_KEY",), "OPENROUTER_BASE_URL", "openrouter", default_address="https://openrouter.ai/api/v1"
    ),
    "ollama": Provider(
        ("OLLAMA_API_KEY",), "OLLAMA_BASE_URL", None, needs_key=False, default_address="http://localhost:11434"
    ),
    "compatible": Provider(("CROSSCAUSE_API_KEY",), "CROSSCAUSE_BASE_URL", None, needs_key=False),
}
GATEWAY_PROVIDERS = [name for name, provider in PROVIDERS.items() if provider.format]
_API_PATHS = {"azure": "/openai/v1", "ollama": "/v1"}
"""Added to an address that names only the server."""
_SECRET_HEADER = re.compile(r"auth|key|token|secret|cookie|signature|password|credential", re.IGNORECASE)


PLAIN_OUTPUT_TOKENS, REASONING_OUTPUT_TOKENS = 8192, 32_000
# The providers' newer models all reason, so it is the older ones that are listed.
_DOES_NOT_REASON = re.compile(r"gpt-(3|4)|chatgpt|-chat|claude-(2|3-(?!7))|gemini-(1|2\.0)|gemma", re.IGNORECASE)
_REASONS = re.compile(
    r"think|reason|\br1\b|qwq|qwen-?[3-9]|gpt-(oss|[5-9])|\bo[1-9]\b|magistral|glm-?(4\.[5-9]|[5-9])|kimi|minimax"
    r"|deepseek-v(3\.[1-9]|[4-9])|grok-[3-9]|claude-(?![23]-)|gemini-(2\.5|[3-9])",
    re.IGNORECASE,
)


def default_output_tokens(name: str, effort: Effort | None) -> int:
    """Thinking counts as output, so a model that reasons needs more room. Its name says whether it does."""
    provider, _, model = name.partition(":")
    one_maker = provider in ("openai", "openai-responses", "anthropic", "google", "vertex")
    reasons = not _DOES_NOT_REASON.search(model) if one_maker else _REASONS.search(model)
    return REASONING_OUTPUT_TOKENS if reasons or effort not in (None, "none") else PLAIN_OUTPUT_TOKENS


def model_url(gateway: str, provider: str) -> str:
    """The gateway's model, as the provider's own library expects its address: only OpenAI's wants the version."""
    return f"{gateway}/model" + ("" if provider in ("anthropic", "google") else "/v1")


class ModelSettings(Strict):
    name: str
    """PROVIDER:MODEL"""
    temperature: float | None = None
    reasoning_effort: Effort | None = None
    headers: dict[str, str] = {}
    """Sent with every request. Secret values are stored masked."""
    max_output_tokens: int = Field(
        default_factory=lambda given: default_output_tokens(given.get("name", ""), given.get("reasoning_effort")), ge=1
    )
    price: tuple[float, float] | None = None
    """Dollars for a million input and a million output tokens, in place of the bundled price list."""
    base_url: str | None = Field(default=None, exclude=True)
    """Not stored: an address can hold a secret, and may change between resumes."""
    retries: int = Field(default=DEFAULT_RETRIES, ge=0, exclude=True)

    @field_validator("headers")
    @classmethod
    def _sendable_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not (re.fullmatch(r"[\w.-]+", name, re.ASCII) and value.isascii() and value.isprintable()):
                raise InputError(f"The header {name!r} cannot be sent. Use printable ASCII, on one line.")
        return {name: value.strip() for name, value in headers.items()}

    @field_serializer("headers")
    def _masked_headers(self, headers: dict[str, str]) -> dict[str, str]:
        return dict(masked({name: MASK if _SECRET_HEADER.search(name) else value for name, value in headers.items()}))

    def keep_secrets(self) -> None:
        """Keep the key and the secret headers out of whatever is stored, even if a server's error repeats them."""
        secret = [value.split()[-1] for name, value in self.headers.items() if value and _SECRET_HEADER.search(name)]
        keep_secret([self.headers, {"token": [*secret, self.own_key() or ""]}])

    @property
    def format(self) -> str | None:
        return PROVIDERS[self.provider].format

    @property
    def provider(self) -> str:
        provider, _, model = self.name.partition(":")
        if not model:
            raise InputError(f"--model {self.name!r} needs a provider and a model. Write PROVIDER:MODEL.")
        if provider not in PROVIDERS:
            raise InputError(unknown_name("provider", provider, PROVIDERS))
        return provider

    @property
    def model(self) -> str:
        return self.name.partition(":")[2]

    def address(self) -> str | None:
        provider = PROVIDERS[self.provider]
        address = self.base_url or os.environ.get(provider.address_variable) or provider.default_address
        if address is None and self.provider in ("compatible", "azure"):
            raise InputError(
                f"{self.name} needs its server's address. Pass --base-url, or set {provider.address_variable}."
            )
        if address and not _is_web_address(address):
            raise InputError(f"The address of {self.name} is not a web address. Write it as http://HOST:PORT/v1.")
        if address and self.provider in _API_PATHS and not urlsplit(address).path.strip("/"):
            return address.rstrip("/") + _API_PATHS[self.provider]
        return address

    def own_key(self) -> str | None:
        variables = PROVIDERS[self.provider].key_variables
        return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)

    def key(self) -> str:
        """The key to send. A server that needs none gets a placeholder, so that no SDK takes another provider's."""
        provider, key = PROVIDERS[self.provider], self.own_key()
        variable = provider.key_variables[0]
        if key is None and provider.needs_key:
            raise InputError(f"{self.name} needs an API key. Set {variable} in the environment.")
        if key and not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds a line break or a character that no key has. Copy the key again.")
        return key or "none"


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
