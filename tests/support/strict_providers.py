"""Scripts that refuse what each provider's documentation says that it refuses.

Each plays a model that looks at a screenshot, then at the requests, and then answers.
"""

import base64
import io
import json
import re

from PIL import Image

from tests.support.provider import Fail, Raw, call

SIGNATURE = "c2lnbmVk"
KEY = "test-key-0123456789"


def require(condition, message, status=400):
    if not condition:
        raise Refusal(Fail(status, message=message))


class Refusal(Exception):
    pass


def strict(rules):
    def script(asked):
        try:
            return rules(asked)
        except Refusal as refusal:
            return refusal.args[0]

    return script


def move(turn):
    return [("view_screenshot", {}), ("get_network_requests", {}), ("submit_diagnosis", {"verdict": "healthy"})][turn]


def plain_move(asked):
    tool, arguments = move(asked.turn)
    return call(tool, **arguments)


def header(asked, name):
    return {key.lower(): value for key, value in asked.headers.items()}.get(name, "")


def images_in(asked):
    encoded = re.findall(r'(?:base64,|"(?:data|bytes)": ")([\w+/=-]{40,})', asked.text)
    return [Image.open(io.BytesIO(base64.urlsafe_b64decode(text))) for text in encoded]


def _bearer(asked):
    require(header(asked, "authorization") == f"Bearer {KEY}", "Incorrect API key", 401)


def _chat_order(asked):
    waiting = set()
    for message in asked.body["messages"]:
        if message["role"] == "tool":
            require(isinstance(message["content"], str), "Image URLs are only allowed for messages with role 'user'")
            waiting.remove(message["tool_call_id"])
        else:
            require(not waiting, "'tool_calls' must be followed by tool messages responding to each 'tool_call_id'")
            waiting = {each["id"] for each in message.get("tool_calls", ())}


@strict
def openai(asked):
    _bearer(asked)
    if asked.body["model"].startswith("gpt-5"):
        require(asked.path.endswith("/responses"), "Function tools with reasoning_effort are not supported here")
        require("temperature" not in asked.body, "Unsupported parameter: 'temperature'")
    require("max_tokens" not in asked.body, "Unsupported parameter: 'max_tokens'")
    return plain_move(asked)


@strict
def azure(asked):
    require(asked.path.startswith("/openai/v1/"), "Resource not found", 404)
    return openai(asked)


@strict
def llama_server(asked):
    """Its image reader has no WebP. Like many servers, it is held to `max_tokens` only."""
    require(asked.path == "/v1/chat/completions", "Not found", 404)
    require("max_tokens" in asked.body and "max_completion_tokens" not in asked.body, "Extra inputs are not permitted")
    require(all(image.format in ("PNG", "JPEG") for image in images_in(asked)), "Failed to load image or audio file")
    _chat_order(asked)
    return plain_move(asked)


@strict
def ollama(asked):
    fields = {"model", "messages", "stream", "temperature", "max_tokens", "tools", "tool_choice", "reasoning_effort"}
    require(asked.body.keys() <= fields, f"would be ignored: {asked.body.keys() - fields}")
    return llama_server(asked)


@strict
def openrouter(asked):
    _bearer(asked)
    for message in (message for message in asked.messages if message["role"] == "assistant"):
        signed = [each.get("data") for each in message.get("reasoning_details", ())]
        require(SIGNATURE in signed, "Gemini models require OpenRouter reasoning details to be preserved")
    tool, arguments = move(asked.turn)
    call_id, function = f"call_{asked.turn}", {"name": tool, "arguments": json.dumps(arguments)}
    details = {
        "type": "reasoning.encrypted",
        "id": call_id,
        "format": "google-gemini-v1",
        "index": 0,
        "data": SIGNATURE,
    }
    message = {"role": "assistant", "content": None, "reasoning_details": [details]}
    message["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls", "native_finish_reason": "STOP"}
    usage = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
    head = {"id": "gen", "object": "chat.completion", "created": 1, "model": asked.body["model"], "provider": "Google"}
    return Raw(json.dumps(head | {"choices": [choice], "usage": usage}).encode())


def _claude(asked, thinking, most_output):
    require(all(max(image.size) <= 8000 for image in images_in(asked)), "image dimensions exceed max allowed size")
    require((thinking or {}).get("budget_tokens", 0) < most_output, "max_tokens must be greater than budget_tokens")


def anthropic():
    """A thinking block is signed over the tools that were offered with it."""
    first_tools = []

    @strict
    def script(asked):
        require(KEY in (header(asked, "x-api-key"), header(asked, "authorization")[7:]), "invalid x-api-key", 401)
        require(header(asked, "anthropic-version"), "anthropic-version: header is required")
        _claude(asked, asked.body.get("thinking"), asked.body["max_tokens"])
        first_tools[:] = first_tools or asked.tools
        for message in (message for message in asked.messages if message["role"] == "assistant"):
            require(message["content"][0].get("signature") == SIGNATURE, "Expected `thinking` but found `tool_use`")
            require(asked.tools == first_tools, "Invalid `signature` in `thinking` block")
        tool, arguments = move(asked.turn)
        content = [{"type": "thinking", "thinking": "Hmm.", "signature": SIGNATURE}]
        content.append({"type": "tool_use", "id": f"toolu_{asked.turn}", "name": tool, "input": arguments})
        head = {"id": "m", "type": "message", "role": "assistant", "model": asked.body["model"]}
        usage = {"input_tokens": 1000, "output_tokens": 50}
        return Raw(json.dumps(head | {"content": content, "stop_reason": "tool_use", "usage": usage}).encode())

    return script


@strict
def gemini(asked):
    require(header(asked, "x-goog-api-key") == KEY, "API_KEY_INVALID")
    for turn in (turn for turn in asked.messages if turn["role"] == "model"):
        require(turn["parts"][0].get("thoughtSignature") == SIGNATURE, "Function call is missing a thought_signature")
    return plain_move(asked)


@strict
def vertex(asked):
    require(re.fullmatch(r"/v1\w*/publishers/google/models/[\w.-]+:generateContent", asked.path), "Not found", 404)
    return gemini(asked)


@strict
def bedrock(asked):
    """The request's shape is checked against botocore's own model of the Converse API before it is sent."""
    require(re.fullmatch(r"/model/[^/]+/converse", asked.path), "Unknown operation", 404)
    signed = re.match(r"AWS4-HMAC-SHA256 Credential=testing/\d+/us-east-1/bedrock/", header(asked, "authorization"))
    require(signed, "The security token included in the request is invalid", 403)
    roles = [message["role"] for message in asked.messages]
    require(roles == ["user", *["assistant", "user"] * asked.turn], "A conversation must alternate between roles")
    thinking = asked.body.get("additionalModelRequestFields", {}).get("thinking")
    _claude(asked, thinking, asked.body["inferenceConfig"]["maxTokens"])
    for message in (message for message in asked.messages if message["role"] == "assistant"):
        require(SIGNATURE in json.dumps(message["content"][0]), "Expected `thinking` but found `tool_use`")
    tool, arguments = move(asked.turn)
    content = [{"reasoningContent": {"reasoningText": {"text": "Hmm.", "signature": SIGNATURE}}}]
    content.append({"toolUse": {"toolUseId": f"tooluse_{asked.turn}", "name": tool, "input": arguments}})
    usage = {"inputTokens": 1000, "outputTokens": 50, "totalTokens": 1050}
    reply = {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": "tool_use", "usage": usage}
    return Raw(json.dumps(reply | {"metrics": {"latencyMs": 1}}).encode())
