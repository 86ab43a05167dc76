"""One allowed person or bot in one chat, and what they may see from there."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeVar

from telegram import Chat, ForceReply, Message, User

from buffer import launch
from buffer.api.filters import Filters
from buffer.api.reading import Recent, Show
from buffer.api.request import MOST_HITS, Request
from buffer.errors import EngramError, Forbidden, NotFound, Refused
from buffer.home import Home
from buffer.kinds import DELIBERATE_KINDS
from buffer.records import Memory
from emitters.telegram import incoming, replies
from emitters.telegram.api import log
from emitters.telegram.replies import Buttons, Reply
from emitters.telegram.settings import Settings

A = TypeVar("A")
F = TypeVar("F", bound=Filters)
UNSEEN = "no memory here has that id"


@dataclass
class Turn:
    home: Home
    settings: Settings
    token: str
    update: int
    user: User
    chat: Chat
    topic: int | None
    answering: int | None
    remarks: list[str] = field(default_factory=list)  # they end whatever is said

    @property
    def bot_id(self) -> str:
        return self.token.partition(":")[0]

    @property
    def by_owner(self) -> bool:
        return str(self.user.id) == self.settings.owner

    @property
    def in_group(self) -> bool:
        return self.chat.type != Chat.PRIVATE

    @property
    def sealed(self) -> bool:
        """Whether anyone but the owner can read the answer."""
        return self.in_group or not self.by_owner

    @property
    def place(self) -> str:
        return f"{self.chat.id}/{self.topic}" if self.topic else str(self.chat.id)

    @property
    def thread(self) -> str:
        return f"telegram/{self.place}"

    @property
    def project(self) -> str | None:
        return self.settings.projects.get(self.place) or self.settings.projects.get(
            str(self.chat.id)
        )

    def is_the_bots(self, message: Message) -> bool:
        return message.from_user is not None and str(message.from_user.id) == self.bot_id

    def scoped(self, read: F) -> F:
        """With the filters of every read. Commands and transcripts stay out of sealed chats."""
        if not self.sealed:
            return read.but(here={"name": self.project}) if self.project else read
        if self.project:
            return read.but(project=self.project, only_project=True, kind=DELIBERATE_KINDS)
        return read.but(thread=self.thread, source="telegram")

    def ask(self, request: Request[A]) -> A:
        asking = request.but(asker=incoming.name_of(self.user))
        try:
            return launch.ask(self.home, asking, person=self.by_owner)
        except EngramError as error:
            raise self.discreet(error) from None

    def discreet(self, error: EngramError) -> EngramError:
        """The daemon's errors can name other projects, memories and paths."""
        if not self.sealed:
            return error
        log.warning("in chat %s: %s", self.place, error)
        return type(error)("Engram could not do that; the bot's log tells its owner why")

    def memory(self, typed_id: str) -> Memory:
        """An id can name any memory, so a sealed chat gets only one that its listing holds."""
        if not self.sealed:
            return self.ask(Show(id=typed_id))
        try:
            memory = self.ask(Show(id=typed_id))
        except Refused:
            raise NotFound(UNSEEN) from None
        moment = Recent(since=memory["at"], until=memory["at"], limit=MOST_HITS)
        for listed in self.ask(self.scoped(moment))["hits"]:
            if listed["id"] == memory["id"]:
                return listed
        raise NotFound(UNSEEN)

    def require_owner(self, *, alone: bool = False) -> None:
        if not self.by_owner or (alone and self.in_group):
            raise Forbidden(f"only the owner can do that{', in a private chat' if alone else ''}")

    def say(self, text: str, *rows: Buttons) -> list[Reply]:
        text = "\n".join([text, *dict.fromkeys(self.remarks)])
        markup = replies.keyboard(*rows) if any(rows) else None
        return replies.to_chat(
            self.chat.id, text, markup, topic=self.topic, answering=self.answering
        )

    def prompt(self, text: str) -> list[Reply]:
        """A question whose answer comes back as a reply to it."""
        return replies.to_chat(self.chat.id, text, ForceReply(), topic=self.topic)
