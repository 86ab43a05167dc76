"""Projects: the refs that alias events have joined, and the names that people type for them."""

from __future__ import annotations

from buffer.errors import Refused
from buffer.events import new_event
from buffer.project import SCHEMES, short_name, typed_ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from buffer.records import Body, Event, Place

ALIAS_TYPE, PROJECT_PURGED = "project_alias", "project_purged"


class Ambiguous(Refused):
    pass


class Project:
    """Never changed once made, so that readers on other threads need no lock."""

    def __init__(self, refs: Iterable[str], named: tuple[str, str] | None) -> None:
        self.refs = sorted(set(refs), key=lambda ref: (SCHEMES.index(ref.split(":")[0]), ref))
        self.named = named  # when it was last named, and what
        self.ref = self.refs[0]
        self.name = named[1] if named else short_name(self.ref)

    @property
    def stored_refs(self) -> list[str]:
        """The refs that memories can carry."""
        return [ref for ref in self.refs if not ref.startswith("repo:")]

    @property
    def is_repository(self) -> bool:
        return not self.ref.startswith("name:")

    @property
    def spellings(self) -> set[str]:
        """Its name, refs, remotes and paths, case-folded."""
        found = {self.name, *self.refs}
        for ref in self.stored_refs:
            place = ref.split(":", 2 if ref.startswith("dir:") else 1)[-1].removesuffix("/.git")
            found |= {place, "/".join(place.split("/")[-2:]), short_name(ref)}
        return {each.casefold() for each in found}

    def answers_to(self, typed: str) -> bool:
        """A ref, or any ending of one: `acme/api`, `github.com/acme/api`, a former name."""
        paths = (ref.casefold().removesuffix("/.git") for ref in self.stored_refs)
        return any(path == typed or path.endswith((f"/{typed}", f":{typed}")) for path in paths)


class Projects:
    def __init__(self, aliases: Iterable[Event] = ()) -> None:
        self._by_ref: dict[str, Project] = {}
        for alias in aliases:
            self.apply(alias)

    def apply(self, alias: Event) -> None:
        if not (refs := alias["body"].get("refs")):  # its project was purged
            return
        known = [self._by_ref[ref] for ref in refs if ref in self._by_ref]
        named = (alias["time"], alias["body"]["name"]) if "name" in alias["body"] else None
        project = _joined(known, refs, named)
        self._by_ref = self._by_ref | dict.fromkeys(project.refs, project)

    def copy(self) -> Projects:
        twin = Projects()
        twin._by_ref = self._by_ref
        return twin

    def start_over(self, aliases: Iterable[Event]) -> None:
        self._by_ref = Projects(aliases)._by_ref

    def all(self) -> list[Project]:
        return sorted(set(self._by_ref.values()), key=lambda project: (project.name, project.ref))

    def of(self, ref: str) -> Project:
        return self._by_ref.get(ref) or Project([ref], None)

    def name_of(self, ref: str | None) -> str | None:
        return self.of(ref).name if ref else None

    def named(self, typed: str) -> Project | None:
        wanted, every = typed.casefold(), self.all()
        matches = [project for project in every if project.name.casefold() == wanted] or [
            project for project in every if project.answers_to(wanted)
        ]
        if len(matches) > 1:
            candidates = ", ".join(project.ref.removesuffix("/.git") for project in matches)
            raise Ambiguous(f"{typed!r} names several projects; give one of: {candidates}")
        return matches[0] if matches else None

    def at(self, place: Place) -> Project | None:
        """The project of a place, as it would be once a write from there had been admitted."""
        if "ref" not in place:
            return self.named(place["name"])
        given = [place["ref"], place.get("repo", place["ref"])]
        known = [self._by_ref[ref] for ref in given if ref in self._by_ref]
        if not known:
            name = short_name(place["ref"]).casefold()
            namesakes = [project for project in self.all() if project.name.casefold() == name]
            # Memories filed under a bare name belong to the first repository that has it.
            known = namesakes if len(namesakes) == 1 and not namesakes[0].is_repository else []
        if not known:
            return None
        if all(ref in known[0].refs for ref in given):
            return known[0]
        return _joined(known, given)

    def settle(self, place: Place, *, refuse_ambiguous: bool) -> tuple[str, Event | None]:
        """The ref to store for a place, and the alias event that it calls for, already applied."""
        try:
            project = self.at(place)
        except Ambiguous:
            if refuse_ambiguous:
                raise
            project = self._by_ref.get(typed_ref(place["name"]))
        ref = place.get("ref") or (project.ref if project else typed_ref(place["name"]))
        if project and self._by_ref.get(ref) is project:
            return ref, None
        body: Body = {"refs": project.refs if project else list({ref, place.get("repo", ref)})}
        if "name" in place and place["name"] != short_name(ref):
            body["name"] = place["name"]
        alias = new_event(ALIAS_TYPE, body)
        self.apply(alias)
        return ref, alias


def _joined(known: list[Project], refs: list[str], named: tuple[str, str] | None = None) -> Project:
    names = filter(None, [named, *(project.named for project in known)])
    every_ref = [*refs, *(ref for project in known for ref in project.refs)]
    return Project(every_ref, max(names, default=None))
