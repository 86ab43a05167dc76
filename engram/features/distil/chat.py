"""The chat server, through the OpenAI-style API, which Ollama and llama.cpp both serve."""

from __future__ import annotations

from collections.abc import Mapping

import aiohttp

from buffer.errors import EngramError, Refused, Unavailable
from engram.features.distil import prompt
from engram.features.distil.quality import breaks_off
from engram.features.distil.settings import Settings
from engram.local_server import checked_model, json_in, reason_in

_LONGEST_REPLY_BYTES = 8 * 1024 * 1024
_REPLY_TOKENS = (2048, 4096, 8192)  # more after each failure, for a model that thinks first
_CONNECT_SECONDS = 10
_CAUSED_BY_THE_PROMPT = (400, 413, 422, 500)
_NATURAL_ENDS = (None, "", "stop", "eos", "eos_token", "end_turn", "stop_sequence")


class PromptFailed(EngramError):
    """This prompt got no answer, though another might."""

    tries = 16  # over about six days


class Unfinished(PromptFailed):
    """The reply was cut off or filtered. At temperature 0, only more room can change that."""

    tries = len(_REPLY_TOKENS)


async def complete(settings: Settings, exchanges: list[str], failures: int) -> str:
    status, shown = await _post(settings, "/api/show", {"model": settings.model})
    thinks = "thinking" in str(checked_model(settings.model, status, shown).get("capabilities"))
    tokens = _REPLY_TOKENS[min(failures, len(_REPLY_TOKENS) - 1)]
    request = {
        "model": settings.model,
        "messages": prompt.messages(exchanges),
        "temperature": 0,
        "max_tokens": tokens,
        "stream": False,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "notes", "strict": True, "schema": prompt.SCHEMA},
        },
    }
    at_once = {"reasoning_effort": "none"} if thinks else {}  # Ollama thinks unless told not to
    status, reply = await _post(settings, "/v1/chat/completions", request | at_once)
    if status == 400 and at_once:  # a model or version that cannot be told
        status, reply = await _post(settings, "/v1/chat/completions", request)
    if status != 200:
        failure = PromptFailed if status in _CAUSED_BY_THE_PROMPT else Unavailable
        raise failure(f"{settings.url} answered {status}{reason_in(reply)}")
    match reply:
        case {"choices": [{"finish_reason": "length"}, *_]}:
            raise Unfinished(f"the reply hit the cap of {tokens:,} tokens, or the context's end")
        case {"choices": [{"finish_reason": reason}, *_]} if reason not in _NATURAL_ENDS:
            raise Unfinished(f"the reply was stopped: {str(reason)[:40]}")
        case {"choices": [{"message": dict(message)}, *_]}:
            if isinstance(content := message.get("content") or "", str):
                if breaks_off(content):
                    raise Unfinished("the reply was empty, or broke off")
                return content
    raise Unavailable(f"{settings.url} did not answer as an OpenAI-style chat server does")


async def _post(settings: Settings, path: str, body: Mapping[str, object]) -> tuple[int, object]:
    timeout = aiohttp.ClientTimeout(total=settings.timeout_seconds, connect=_CONNECT_SECONDS)
    headers = {"Authorization": f"Bearer {settings.api_key}"} if settings.api_key else {}
    content = bytearray()
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout, headers=headers, trust_env=False) as session,
            session.post(settings.url + path, json=body, allow_redirects=False) as response,
        ):
            async for piece in response.content.iter_any():
                content += piece
                if len(content) > _LONGEST_REPLY_BYTES:
                    raise PromptFailed(f"{settings.url} sent a reply of over 8 MiB")
    except aiohttp.ClientError as error:
        raise Unavailable(f"{settings.url} cannot be reached: {error}") from error
    except TimeoutError as error:
        waited = f"{settings.timeout_seconds:g} s"
        raise PromptFailed(f"{settings.url} gave no answer within {waited}") from error
    if 300 <= response.status < 400:
        raise Refused(f"{settings.url} answered with a redirect, which is never followed")
    return response.status, json_in(content)
