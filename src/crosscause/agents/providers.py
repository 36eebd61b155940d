"""Which model to use and how to reach it. Keys come from the environment and are never stored."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import Field

from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError, unknown_name


class Provider(NamedTuple):
    key_variables: tuple[str, ...]
    address_variable: str
    price_list: str | None


PROVIDERS = {
    "openai": Provider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", "openai"),
    "openai-responses": Provider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", "openai"),
    "anthropic": Provider(("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", "anthropic"),
    "google": Provider(("GOOGLE_API_KEY", "GEMINI_API_KEY"), "GOOGLE_GEMINI_BASE_URL", "google"),
    "compatible": Provider(("CROSSCAUSE_API_KEY",), "CROSSCAUSE_BASE_URL", None),
}


PLAIN_OUTPUT_TOKENS, REASONING_OUTPUT_TOKENS = 8192, 32_000
# The providers' newer models all reason, so it is the older ones that are listed.
_DOES_NOT_REASON = re.compile(r"gpt-(3|4)|chatgpt|-chat|claude-(2|3-(?!7))|gemini-(1|2\.0)|gemma", re.IGNORECASE)
_REASONS = re.compile(
    r"think|reason|\br1\b|qwq|qwen-?[3-9]|gpt-(oss|[5-9])|\bo[1-9]\b|magistral|glm-?(4\.[5-9]|[5-9])|kimi|minimax"
    r"|deepseek-v(3\.[1-9]|[4-9])|grok-[3-9]|claude-(?![23]-)|gemini-(2\.5|[3-9])",
    re.IGNORECASE,
)


def default_output_tokens(name: str) -> int:
    """Thinking counts as output, so a model that reasons needs more room. Its name says whether it does."""
    provider, _, model = name.partition(":")
    reasons = _REASONS.search(model) if provider == "compatible" else not _DOES_NOT_REASON.search(model)
    return REASONING_OUTPUT_TOKENS if reasons else PLAIN_OUTPUT_TOKENS


def model_url(gateway: str, provider: str) -> str:
    """The gateway's model, as the provider's own library expects its address: only OpenAI's wants the version."""
    return f"{gateway}/model" + ("" if provider in ("anthropic", "google") else "/v1")


class ModelSettings(Strict):
    name: str
    """PROVIDER:MODEL"""
    temperature: float | None = None
    max_output_tokens: int = Field(default_factory=lambda given: default_output_tokens(given.get("name", "")), ge=1)
    price: tuple[float, float] | None = None
    """Dollars for a million input and a million output tokens, in place of the bundled price list."""
    base_url: str | None = Field(default=None, exclude=True)
    """Not stored: an address can hold a secret, and may change between resumes."""
    retries: int = Field(default=4, ge=0, exclude=True)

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
        variable = PROVIDERS[self.provider].address_variable
        address = self.base_url or os.environ.get(variable) or None
        if address is None and self.provider == "compatible":
            raise InputError(f"{self.name} needs its server's address. Pass --base-url, or set {variable}.")
        if address and not _is_web_address(address):
            raise InputError(f"The address of {self.name} is not a web address. Write it as http://HOST:PORT/v1.")
        return address

    def key(self) -> str:
        variables = PROVIDERS[self.provider].key_variables
        key = next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)
        if key is None and self.provider != "compatible":
            raise InputError(f"{self.name} needs an API key. Set {variables[0]} in the environment.")
        if key and not (key.isascii() and key.isprintable()):
            raise InputError(f"{variables[0]} holds a line break or a character that no key has. Copy the key again.")
        return key or "none"


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
