"""The safe save: the daemon if it answers in time, else the spool. Either way, on disk."""

from __future__ import annotations

import os

from buffer import client
from buffer.caller import CONFIRMED
from buffer.errors import EngramError, Refused, Unavailable
from buffer.project import short_name, typed_ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from buffer.home import Home
    from buffer.records import Draft, DraftBody, Place, Saved

DAEMON_PATIENCE = 0.25
MAX_DRAFTS_A_REQUEST = 10_000
MAX_REQUEST_BYTES = 64 * 1024 * 1024
PURGED_KEY = "the memory with this key was purged, and a purged key cannot be used again"
OPEN_TO_A_PERSON = "agent:"  # marks a key that an agent purged


def save(
    home: Home,
    drafts: Sequence[Draft],
    *,
    autostart: bool = True,
    passed_policy: bool = False,
    patience: float = DAEMON_PATIENCE,
) -> list[Saved]:
    """Save all of `drafts` or none, and give each one's `id` and `status`.

    A draft keeps its id, so one that reaches both the daemon and the spool lands once.
    """
    if not drafts:
        return []
    try:
        return _send(home, drafts, patience)
    except Refused:
        raise
    except EngramError as daemon_error:
        try:
            return _buffer(home, drafts, daemon_error, passed_policy)
        finally:  # also after a refusal, since the daemon mends the files that the spool relies on
            if autostart and isinstance(daemon_error, client.NotRunning):
                from buffer import launch

                launch.autostart(home)


def _send(home: Home, drafts: Sequence[Draft], timeout: float) -> list[Saved]:
    if len(drafts) > 1:
        client.call(home, "ping", timeout=timeout)
        characters = sum(len(draft["body"]["text"]) for draft in drafts)
        if len(drafts) > MAX_DRAFTS_A_REQUEST or characters > MAX_REQUEST_BYTES // 8:
            raise Unavailable("too much for one request")
        timeout += len(drafts) / 500
    results: list[Saved] = client.call(home, "drafts", {"drafts": drafts}, timeout=timeout)[
        "results"
    ]
    return results


def _buffer(
    home: Home, drafts: Sequence[Draft], daemon_error: EngramError, passed_policy: bool
) -> list[Saved]:
    from buffer import latest_time, spool
    from buffer.observation import apply_policy, dates_of

    cleaned = [(draft, []) if passed_policy else apply_policy(draft) for draft in drafts]
    try:
        _refuse_purged_keys(home, drafts)
        cleaned = _without_redacted(home, cleaned)
        spool.write(home, [draft for draft, _ in cleaned])
    except OSError as error:
        raise EngramError(
            f"nothing was saved: {daemon_error}, and the spool in {home.root} cannot be written "
            f"({error.strerror}). In an agent's sandbox, use the MCP `remember` tool."
        ) from error
    results: list[Saved] = []
    for draft, masked in cleaned:
        body = draft["body"]
        project, trust, id_ = _project_name(body), body["trust"], draft["id"]
        saved: Saved = {"id": id_, "status": "buffered", "project": project, "trust": trust}
        results.append({**saved, **dates_of(body)})
        if masked:
            results[-1]["masked"] = masked
    return latest_time.with_ttl_notes(home.root, drafts, results)


def _without_redacted(
    home: Home, cleaned: list[tuple[Draft, list[str]]]
) -> list[tuple[Draft, list[str]]]:
    if not os.path.exists(home.redactions):
        return cleaned
    from buffer.redacted import masked_drafts

    safe = masked_drafts(home, [draft for draft, _ in cleaned])
    return [
        (new, masked if new is old else [*masked, "redacted"])
        for new, (old, masked) in zip(safe, cleaned, strict=True)
    ]


def _project_name(body: DraftBody) -> str | None:
    place = body.get("project") or (None if "replaces" in body else body.get("here"))
    return (place.get("name") or short_name(place["ref"])) if place else None


def _refuse_purged_keys(home: Home, drafts: Sequence[Draft]) -> None:
    """Keep purged text out of the spool too. The daemon lists the ids of purged keys for this."""
    keyed = [draft["body"] for draft in drafts if "key" in draft["body"]]
    if not keyed or not os.path.exists(home.purged_keys):
        return
    from buffer.events import key_id

    with open(home.purged_keys, encoding="ascii") as file:
        purged = set(file.read().split())
    for body in keyed:
        place: Place = (
            {} if body.get("global_key") else body.get("project") or body.get("here") or {}
        )
        ref = typed_ref(place["name"]) if "name" in place else place.get("ref")
        key = key_id(ref, body["key"])
        if key in purged or (OPEN_TO_A_PERSON + key in purged and body["trust"] != CONFIRMED):
            raise Refused(f"key {body['key']!r}: {PURGED_KEY}")
