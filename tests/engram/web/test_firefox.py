"""The page's scripts and forms in real Firefox."""

from pathlib import Path

import pytest

from tests.firefox import ENTER, ESCAPE, firefox
from tests.sandbox import texts


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


@pytest.fixture
def page(box, running):
    """Signed in through the login file, as `engram ui` does it."""
    running.send("Navigate", url=Path(box.call("ui", person=True, file=True)["file"]).as_uri())
    running.shows("Nothing is remembered yet")
    return running


def test_an_edit_survives_a_double_click_and_another_ruling(box, page):
    box.save("use yarn", "use tabs", agent="codex")
    page.click("nav [data-key='2']")
    page.shows("codex wrote this")
    page.click("[data-key=e]", times=2)
    page.type(f" in Go{ESCAPE}c")
    page.shows("Send or cancel what you have typed")
    page.click("#editing .primary")
    page.shows("use yarn")
    page.type("c")
    page.shows("Nothing waits for you")
    assert sorted(texts(box.call("recent", confirmed=True))) == ["use tabs in Go", "use yarn"]


def test_a_stale_ruling_is_refused_with_a_link(box, page):
    box.save({"text": "port 5432", "key": "port"}, agent="codex")
    page.click(".row")
    page.shows("No recall of it")
    box.save({"text": "port 5433", "key": "port"}, agent="codex")
    page.click("[action$=forget] button")
    page.shows("has changed since it was shown")
    page.click("#trouble a")
    page.shows("port 5433")
    assert texts(box.call("recent")) == ["port 5433"]


def test_search_back_and_a_daemon_that_has_gone(box, page):
    box.save("Caroline runs billing")
    page.shows("Caroline runs billing")
    page.click("[type=search]")
    page.type("who is Carol")
    page.shows("Searched for")
    page.type(ENTER)
    page.shows("No match")
    page.evaluate("history.back()")
    page.find(".live")
    assert page.evaluate("document.querySelector('[type=search]').value") == ""
    box.kill()
    page.click("nav [data-key='6']")
    page.shows("Run engram ui in a terminal")
