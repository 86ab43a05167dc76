"""What stays on this machine: chosen kinds and projects, with every event about them."""

from __future__ import annotations

from collections.abc import Sequence

import apsw
import orjson

from buffer.config import Config
from buffer.errors import Refused
from buffer.events import key_id
from buffer.home import Home
from buffer.kinds import parse_kind
from buffer.project import typed_place
from buffer.records import Event
from engram.store import log_format, rewrites, sqlite
from engram.store.log import listed
from engram.store.projects import ALIAS_TYPE, PROJECT_PURGED, Projects
from engram.store.purged_commands import PurgedCommands

KEPT_LOCAL = "local"  # in `origins`, in place of the ref of a purged project that was kept local
_DEFAULTS = {"local_kinds": ["command"], "local_projects": []}
_LOCAL_MEMORIES = """
WITH asked AS (SELECT value FROM json_each(?1))
SELECT memory FROM (
    SELECT memory, body ->> 'kind' AS kind, body ->> 'project' AS project FROM events
    WHERE memory IN asked
    UNION ALL SELECT * FROM origins WHERE memory IN asked
) WHERE kind IN (SELECT value FROM json_each(?2)) OR project IN (SELECT value FROM json_each(?3))
"""


class Locality:
    def __init__(self, home: Home) -> None:
        config = Config(home)
        kinds, projects = (config.get("sync", *setting) for setting in _DEFAULTS.items())
        try:
            self.kinds = sorted(map(parse_kind, kinds))
            self._places = {typed: typed_place(typed.strip()) for typed in sorted(projects)}
        except Refused as error:
            raise Refused(f"{home.config}: [sync]: {error}") from error
        self.projects = list(self._places)

    @property
    def rules(self) -> str:
        """A digest, since it is stored and a project's name may be purged."""
        return key_id(None, orjson.dumps([self.kinds, self.projects]).decode())

    def local_refs(self, log: apsw.Connection) -> set[str]:
        return {KEPT_LOCAL}.union(*self._refs(log).values())

    def split(
        self, log: apsw.Connection, events: Sequence[Event]
    ) -> tuple[list[Event], list[Event]]:
        """What may leave, and the purges of what may not.

        Those are for a replica that holds the memory already, from before it was kept local.
        """
        refs = self.local_refs(log)
        asked = listed(rewrites.memories_of(events))
        rows = sqlite.rows(log, _LOCAL_MEMORIES, asked, listed(self.kinds), listed(refs))
        local = {memory for (memory,) in rows}
        # What a scan stored before the command's tombstone came is about to be purged here.
        if commands := PurgedCommands(log):
            local |= {event["body"]["memory"] for event in events if commands.cover(event["body"])}
        shared, purges = [], []
        for event in events:
            body = event["body"]
            if body.get("memory") in local or event["type"] == PROJECT_PURGED:
                if event["type"] in rewrites.TYPES:
                    purges.append(event)
            elif event["type"] != ALIAS_TYPE or (
                body and not body.get("kept") and refs.isdisjoint(body["refs"])
            ):
                shared.append(event)
        return shared, purges

    def unmatched(self, log: apsw.Connection) -> list[str]:
        return [typed for typed, refs in self._refs(log).items() if not refs]

    def _refs(self, log: apsw.Connection) -> dict[str, set[str]]:
        """A name keeps back every project that answers to it, or ever did."""
        if not self._places:
            return {}
        aliases = [alias for alias in log_format.aliases(log) if alias["body"]]
        projects = Projects(aliases)
        named = [(a["body"].get("name", "").casefold(), a["body"]["refs"][0]) for a in aliases]
        masked = rewrites.bearing_on(log, ()).redactions.place  # a redaction can change a name
        found = {}
        for typed, given_place in self._places.items():
            place = masked(given_place)
            if name := place.get("name", "").casefold():
                matches = [projects.of(ref) for given, ref in named if given == name] + [
                    project
                    for project in projects.all()
                    if project.name.casefold() == name or project.answers_to(name)
                ]
            else:
                matches = list(filter(None, [projects.at(place)]))
            found[typed] = {ref for project in matches for ref in project.refs}
        return found
