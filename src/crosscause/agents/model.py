"""Our own requests to model providers. An outside program's go by `command/relay.py`, in the form it wrote them."""

import logging
import os
import re
import time
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Literal, Self, cast

os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")

import httpx2
from pydantic import TypeAdapter, ValidationError
from pydantic_ai import exceptions, models, settings
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request
from pydantic_ai.tools import ToolDefinition

from crosscause.agents.clients import connect, request_options
from crosscause.agents.images import sendable
from crosscause.agents.interruptions import REJECTED, InfrastructureError, LimitReached, ModelRefused
from crosscause.agents.messages import Answer, Call, ModelQuery, Prompt, Reply
from crosscause.agents.prices import Prices
from crosscause.agents.providers import ModelSettings
from crosscause.agents.retries import FAILED_FINISHES, REQUEST_SECONDS, RequestFailed, Retries, refusal
from crosscause.cases.attempt import Usage
from crosscause.files import encodable
from crosscause.redaction.keys import storable
from crosscause.tools.tool import Image, ToolError
from crosscause.tools.toolbox import parse_arguments

_THE_AGENTS_OWN = (
    exceptions.ModelContextWindowExceededError,
    exceptions.ContentFilterError,
    exceptions.OutputTokenLimitExceeded,
)
_STOPS: dict[str | None, Literal["length", "refusal"]] = {"length": "length", "content_filter": "refusal"}
_TOO_MUCH_OUTPUT = re.compile(
    r"max_?(completion_?|output_?)?tokens\W.{0,60}(too large|>|exceed|at most|less than|range)"
    r"|in the (completion|output)",
    re.IGNORECASE,
)
_ON_THE_WIRE = {
    "temperature": re.compile(rb'(?<!\\)"temperature": ?\d'),
    "reasoning effort": re.compile(rb'(?<!\\)"(\w*[eE]ffort|budget_tokens|thinking_?([lL]evel|[bB]udget))": ?["\d]'),
}
_LEAST_OUTPUT_TOKENS = 2000
_PARTS = TypeAdapter(list[wire.ModelResponsePart])


class Model:
    """A client of one model. Use it as `async with Model(settings)`, inside the event loop that will ask it."""

    def __init__(self, model_settings: ModelSettings) -> None:
        self.settings = model_settings
        self.prices = Prices(model_settings)
        model_settings.keep_secrets()
        self._dropped: ModelRefused | None = None
        if model_settings.temperature is not None:
            warnings.filterwarnings("ignore", "Sampling parameters")  # `_require_settings` says it instead.

        async def check(request: httpx2.Request) -> None:
            self._require_settings(request.content)

        limits = httpx2.Limits(max_connections=None)
        self._http = httpx2.AsyncClient(timeout=REQUEST_SECONDS, limits=limits, event_hooks={"request": [check]})
        try:
            self._client = connect(model_settings, self._http, self._require_settings)
        except Exception as error:
            raise _not_signed_in(model_settings, error) or error from None
        _say_once_if_deprecated(model_settings.name, self._client)
        self._retries = Retries(model_settings)
        self._options = cast(settings.ModelSettings, request_options(model_settings))

    async def __aenter__(self) -> Self:
        await self._client.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.__aexit__(None, None, None)
        await self._http.aclose()

    def _require_settings(self, body: bytes) -> None:
        """The library leaves out what a model does not take, and the run would then record what was not used."""
        given = {"temperature": self.settings.temperature, "reasoning effort": self.settings.reasoning_effort}
        for name, value in given.items():
            if value not in (None, "none") and not _ON_THE_WIRE[name].search(body):
                self._dropped = ModelRefused(f"{self.settings.name} takes no {name} with these settings. Leave it out.")
                raise self._dropped

    async def reply(self, question: ModelQuery, on_failure: Callable[[str], Awaitable[None]]) -> Reply:
        tools = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False)
            for t in question.tools
        ]
        history, parameters = _history(question), models.ModelRequestParameters(function_tools=tools)

        options = self._options.copy()

        async def request() -> Reply:
            started = time.monotonic()
            try:
                response = await model_request(
                    self._client, history, model_settings=options, model_request_parameters=parameters
                )
            except Exception as error:  # Each SDK has errors of its own for a reply that it cannot read.
                failed = self._failure(error)
                # The model, or what is left of its context window, may allow no reply as long as we asked for.
                too_long = getattr(error, "status_code", None) == 400 and _TOO_MUCH_OUTPUT.search(str(error))
                if not (too_long and options["max_tokens"] >= 2 * _LEAST_OUTPUT_TOKENS):
                    raise failed from None
                options["max_tokens"] //= 2
                await on_failure(f"{failed.problem} Asking for at most {options['max_tokens']:,} tokens instead.")
                return await request()
            _refuse_failed(response)
            return self._reply_from(response, time.monotonic() - started)

        return await self._retries.until_reply(request, on_failure)

    def _failure(self, error: Exception) -> RequestFailed:
        failed = RequestFailed(
            f"{type(error).__name__.removeprefix('_HTTP')}: {error}",
            asked_wait=getattr(error, "retry_after", None) or 0,
            final=self._dropped
            or _not_signed_in(self.settings, error)
            or refusal(
                self.settings,
                getattr(error, "status_code", None),
                str(error),
                bad_key=isinstance(error, exceptions.ModelAuthenticationError),
                no_credit=isinstance(error, exceptions.ModelQuotaExceededError),
                not_found=isinstance(error, exceptions.ModelNotFoundError),
            ),
        )
        if failed.final is None and isinstance(error, _THE_AGENTS_OWN):
            failed.final = LimitReached(failed.problem)
        if failed.final is None and isinstance(error, exceptions.ModelRequestRejectedError):
            failed.final = InfrastructureError(f"{REJECTED} {failed.problem}")
        return failed

    def _reply_from(self, response: wire.ModelResponse, seconds: float) -> Reply:
        counted = response.usage
        usage = Usage(
            input_tokens=max(counted.input_tokens, counted.cache_read_tokens + counted.cache_write_tokens),
            output_tokens=counted.output_tokens,
            cache_read_tokens=counted.cache_read_tokens,
            cache_write_tokens=counted.cache_write_tokens,
        )
        # The library would wrap broken JSON in valid JSON, which hides the mistake from the model.
        calls = tuple(
            Call(
                *map(
                    encodable,
                    (c.tool_call_id, c.tool_name, c.args if isinstance(c.args, str) else c.args_as_json_str()),
                )
            )
            for c in response.tool_calls
        )
        state = None
        if any(isinstance(part, wire.ThinkingPart) or part.provider_details for part in response.parts):
            parts = _PARTS.dump_python(list(response.parts), mode="json", exclude_none=True)
            state = {"provider": response.provider_name, "model": response.model_name, "parts": parts}
        priced = self.prices.of_reply(usage)
        text = response.text or str((response.provider_details or {}).get("refusal") or "")
        return Reply(encodable(text), calls, priced, round(seconds, 3), state, _STOPS.get(response.finish_reason))


def _refuse_failed(response: wire.ModelResponse) -> None:
    """The library returns these as replies, although the server failed."""
    given = (response.provider_details or {}).get("finish_reason")
    if response.finish_reason == "error" or given in FAILED_FINISHES:
        raise RequestFailed(f"The reply ended with the reason {given or 'error'}.")
    if not (response.text or response.tool_calls or response.thinking or given or response.finish_reason in _STOPS):
        raise RequestFailed("The reply holds nothing, and gives no reason for ending.")


def _say_once_if_deprecated(name: str, client: models.Model) -> None:
    """The library would say it with every request."""
    if deprecation := client.profile.get("deprecation"):
        warnings.filterwarnings("ignore", category=exceptions.DeprecatedModelWarning)
        rerouted = f", which may answer with {deprecation.rerouted_to}" if deprecation.rerouted_to else ""
        logging.getLogger(__name__).warning("%s is deprecated by its provider%s.", name, rerouted)


def _not_signed_in(model_settings: ModelSettings, error: BaseException | None) -> ModelRefused | None:
    """The clouds' own SDKs find credentials themselves, and have errors of their own for finding none."""
    while error:
        if re.search(
            r"Credentials?\w*Error|RefreshError|ProfileNotFound|NoRegion|TokenRetrieval|SSO", type(error).__name__
        ):
            return ModelRefused(
                f"{model_settings.name}: could not sign in ({storable(str(error))[:300]}). Sign in again."
            )
        error = error.__cause__
    return None


def _history(question: ModelQuery) -> list[wire.ModelMessage]:
    history: list[wire.ModelMessage] = []
    pending: list[wire.ModelRequestPart] = [wire.SystemPromptPart(question.system)] if question.system else []
    for message in question.messages:
        match message:
            case Prompt(text, images):
                pending.append(wire.UserPromptPart([text, *map(_binary, images)] if images else text))
            case Answer(call, result):
                content = [result.text, _binary(result.image)] if result.image else result.text
                pending.append(wire.ToolReturnPart(call.tool, content, call.id))
            case Reply():
                history += [wire.ModelRequest(pending), _response(message)]
                pending = []
    return [*history, wire.ModelRequest(pending)]


def _binary(image: Image) -> wire.BinaryContent:
    image = sendable(image.data, image.media_type)
    return wire.BinaryContent(image.data, media_type=image.media_type)


def _response(reply: Reply) -> wire.ModelResponse:
    if state := reply.provider_state:
        with suppress(ValidationError):  # saved under another version of the library: go on without it
            parts = _PARTS.validate_python(state["parts"])
            return wire.ModelResponse(parts, provider_name=state["provider"], model_name=state["model"])
    text = [wire.TextPart(reply.text or "(no reply)")] if reply.text or not reply.calls else []
    return wire.ModelResponse([*text, *(wire.ToolCallPart(c.tool, _sendable(c.arguments), c.id) for c in reply.calls)])


def _sendable(arguments: str) -> str | dict[str, Any]:
    """Servers refuse a history that holds broken JSON, even when their own model wrote it."""
    try:
        parse_arguments(arguments)
    except ToolError:
        return {"unreadable": arguments[:2000]}
    return arguments
