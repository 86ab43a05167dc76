"""A list that follows what is typed, from which one text is chosen."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from prompt_toolkit import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.processors import BeforeInput

from buffer.cli.terminal import one_line
from buffer.errors import EngramError

_KEYS = "Enter takes one, Up and Down move, Esc leaves."
_WIDEST = 500


class Choices(NamedTuple):
    rows: list[tuple[str, str]]  # a text, and what is said of it
    remark: str = ""


class Picker:
    """`look_up` runs on a thread, for the latest words only, so that typing never waits."""

    def __init__(self, title: str, words: str, look_up: Callable[[str], Choices]) -> None:
        self._look_up = look_up
        self._choices, self._at = Choices([], "Searching…"), 0
        self._stale, self._taking = asyncio.Event(), False
        self._is_current = False
        self._typed = Buffer(document=Document(words), multiline=False)
        self._typed.on_text_changed += lambda _: self._outdate()
        line = BufferControl(self._typed, input_processors=[BeforeInput(f"{title}: ", "bold")])
        remark = FormattedTextControl(lambda: one_line(self._choices.remark or _KEYS))
        parts = [
            Window(line, height=1),
            Window(remark, style="italic", wrap_lines=True, dont_extend_height=True),
            Window(FormattedTextControl(self._rows)),
        ]
        self._app: Application[str | None] = Application(
            Layout(HSplit(parts)), key_bindings=self._keys(), full_screen=True
        )
        self._app.ttimeoutlen = 0.05  # how long Esc waits to be the start of another key

    def choose(self) -> str | None:
        def begin() -> None:
            self._outdate()
            self._app.create_background_task(self._follow())

        return self._app.run(pre_run=begin)

    def _outdate(self) -> None:
        self._is_current = False
        self._stale.set()

    async def _follow(self) -> None:
        while await self._stale.wait():
            self._stale.clear()
            try:
                choices = await asyncio.to_thread(self._look_up, self._typed.text)
            except (EngramError, OSError) as error:
                choices = Choices([], f"The search failed: {error}")
            self._choices, self._at, self._is_current = choices, 0, not self._stale.is_set()
            self._app.invalidate()
            if self._taking:
                self._take()

    def _take(self) -> None:
        """An Enter that comes before the answer to what was typed waits for that answer."""
        self._taking = not self._is_current
        if self._is_current and self._choices.rows and not self._app.is_done:
            self._app.exit(result=self._choices.rows[self._at][0])

    def _rows(self) -> StyleAndTextTuples:
        shown: StyleAndTextTuples = []
        for number, (text, about) in enumerate(self._choices.rows):
            style = "reverse" if number == self._at else ""
            if style:
                shown.append(("[SetCursorPosition]", ""))  # which keeps it in view
            shown.append((style, f"{'>' if style else ' '} {one_line(text, _WIDEST)}"))
            shown.append(("italic", f"   {one_line(about)}\n"))
        return shown

    def _keys(self) -> KeyBindings:
        def move(step: int) -> Callable[[KeyPressEvent], None]:
            def moved(_: KeyPressEvent) -> None:
                self._at = max(min(self._at + step, len(self._choices.rows) - 1), 0)

            return moved

        keys = KeyBindings()
        for names, action in (
            ("enter c-j tab", lambda _: self._take()),
            ("up c-p", move(-1)),
            ("down c-n", move(1)),
            ("escape c-c c-g c-d", lambda event: event.app.exit(result=None)),
        ):
            for name in names.split():
                keys.add(name, eager=True)(action)
        return keys
