"""The page in real Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from buffer import cycles
from tests.browser import chromium
from tests.sandbox import eventually, texts

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(box, browser):
    """Signed in. A script error, a CSP violation or a foreign request fails the test."""
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        page, faults = context.new_page(), []
        link = box.call("ui", person=True)["url"]
        origin = link.partition("/login")[0]
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.on("request", lambda asked: asked.url.startswith(origin) or faults.append(asked.url))
        page.goto(link)
        yield page
        assert faults == []


def press(page, key, then):
    """Waits until the page is ready for a ruling, and afterwards until it says `then`."""
    expect(page.locator("main[aria-busy]")).to_have_count(0)
    page.keyboard.press(key)
    expect(page.locator("body")).to_contain_text(then)
    page.wait_for_load_state()


def test_the_login_file_signs_the_browser_in(box, browser):
    box.save("Staging listens on 6543")
    file = Path(box.call("ui", person=True, file=True)["file"])
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(file.as_uri(), wait_until="commit")
        expect(page.locator("body")).to_contain_text("Staging listens on 6543")
        page.reload()
        expect(page.locator("body")).to_contain_text("Staging listens on 6543")
    assert not file.exists()


def test_the_timeline_is_live_and_search_follows_the_keys(box, page):
    expect(page.locator("h1")).to_have_text("Nothing is remembered yet")
    box.save("Postgres listens on 5433", {"text": "make lint", "kind": "command"}, agent="codex")
    expect(page.locator(".row .text")).to_have_text(["make lint", "Postgres listens on 5433"])
    expect(page.locator("nav .count")).to_have_text("1")
    page.get_by_label("Kind").select_option("command")
    expect(page.locator(".row .text")).to_have_text(["make lint"])
    page.get_by_label("Kind").select_option("")
    expect(page).not_to_have_url(re.compile("kind"))

    page.clock.install()
    page.reload()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 600)
    page.get_by_role("searchbox").focus()
    for keys, verdict in (("po", "No match"), ("stg", "Searched for postgres"), ("res", "match")):
        page.keyboard.type(keys)
        with page.expect_response(lambda reply: "q=" in reply.url):
            page.clock.run_for(100)
        expect(page.locator(".verdict")).to_contain_text(verdict)
    expect(page.locator(".verdict q")).to_have_count(0)
    assert box.call("audit")["traces"] == []
    page.clock.run_for(2000)
    (trace,) = eventually(lambda: box.call("audit")["traces"])
    assert (trace["agent"], trace["query"]) == ("user", "postgres")

    page.keyboard.press("ArrowDown")
    press(page, "Enter", "Who recalled it")
    expect(page.locator(".trace q")).to_have_text("postgres")


def test_review_by_keyboard(box, page):
    port, kept = box.save("staging is on port 5432", "back up daily", trust="confirmed")
    *_, tabs = box.save("use yarn", "deploys go out on Friday", "indent with tabs", agent="codex")
    box.call("forget", id=kept["id"], asker="cursor")
    box.save({"text": "staging is on port 5433", "replaces": port["id"]}, agent="codex")

    page.keyboard.press("Escape")
    press(page, "2", "codex proposes a change")
    expect(page.locator("ins, del")).to_have_text(["5433", "5432"])
    page.keyboard.press("Control+c")
    press(page, "s", "2 of 5")
    press(page, "k", "1 of 5")
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 600)
    press(page, "c", "cursor proposes to forget this")
    page.keyboard.press("c")  # too soon for anyone to have read it
    page.clock.resume()
    press(page, "r", "Why?")
    page.keyboard.type("records are scarce")  # every letter that is also a key
    press(page, "Enter", "indent with tabs")
    press(page, "s", "deploys go out on Friday")
    press(page, "e", "In your words")
    page.keyboard.type(", never")
    press(page, "Control+Enter", "use yarn")
    press(page, "r", "Why?")
    press(page, "Enter", "That is the end of the queue")

    standing = box.call("recent", confirmed=True)
    assert sorted(texts(standing)) == [
        "I overruled cursor: records are scarce",
        "back up daily",
        "deploys go out on Friday, never",
        "staging is on port 5433",
    ]
    assert [item["id"] for item in box.call("review")["items"]] == [tabs["id"]]

    with page.context.new_page() as history:
        history.goto(page.url.replace("review", f"memory/{kept['id']}"))
        steps = ["rejected the request to forget", "asked to forget", "written"]
        expect(history.locator(".history b")).to_have_text(steps)

    press(page, "k", "indent with tabs")
    press(page, "e", "In your words")
    page.keyboard.type(" in Go")
    box.save({"text": "indent with spaces", "replaces": tabs["id"]}, agent="codex")
    press(page, "Control+Enter", "has changed since it was shown")
    expect(page.locator("#trouble a")).to_have_attribute("target", "_blank")
    box.kill()
    press(page, "Control+Enter", "Engram does not answer")
    expect(page.locator("[name=text]")).to_have_value("indent with tabs in Go")


def test_stored_text_stays_text_and_fits_a_phone_in_light_and_dark(box, page):
    markup = "</textarea></title>\"'><img src=x class=planted>{{ 7*7 }}"
    text = f"{markup} \x1b[31m \u202eevil {'w' * 300}"
    fields = dict.fromkeys(("thread", "key", "why", "project"), markup)
    (old,) = box.save({"text": text, "tags": ["<img>"], **fields}, agent=markup, trust="confirmed")
    box.save({"text": text + " too", "replaces": old["id"], "project": markup}, agent=markup)
    box.call("feedback", id=old["id"], vote="stale", note=markup, asker=markup)
    box.call("search", query=markup, asker=markup)
    cycle = cycles.start(box.home, markup)
    cycles.put(box.home, cycle, markup, text, markup)

    root, backgrounds = page.url, set()
    page.set_viewport_size({"width": 360, "height": 640})
    paths = ["", f"?q={markup}", "review", "audit", "activity", "cycles", f"cycles/{cycle}"]
    for path in (*paths, "health", f"conversation/{old['id']}", f"memory/{old['id']}"):
        assert page.goto(root + path).status == 200
        shown = page.locator("main").inner_text()
        assert markup in shown or path == "health"
        assert not {"\x1b", "\u202e"} & set(shown)
        assert page.locator("main img, .planted").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    assert page.locator("[name=text]").input_value() == text
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.documentElement).background"))
    assert len(backgrounds) == 2


def ready(page):
    expect(page.locator("main[aria-busy]")).to_have_count(0)


def test_no_button_moves_under_the_pointer_or_discards_an_edit(box, page):
    (mine,) = box.save("back up daily", trust="confirmed")
    box.save("use yarn", "use tabs", agent="codex")
    root, edit, text = page.url, page.locator("[data-key=e]"), page.locator("[name=text]")
    before, where = len(box.events()), "button => [button.offsetLeft, button.offsetTop]"
    page.goto(f"{root}memory/{mine['id']}")

    def double_click_edit():
        place = edit.evaluate(where)
        edit.dblclick()
        expect(text).to_be_focused()
        assert edit.evaluate(where) == place
        expect(page.locator(".actions button:visible")).to_have_count(0)

    double_click_edit()
    page.keyboard.press("Escape")
    press(page, "2", "codex wrote this")
    double_click_edit()
    page.keyboard.type(" in Go")
    page.keyboard.press("Escape")
    ready(page)
    page.locator("[data-key=c]").click()
    expect(page.locator("#trouble")).to_contain_text("what you have typed")
    page.locator("#pages a").first.click()
    expect(text).to_be_focused()
    expect(text).to_have_value("use tabs in Go")
    assert len(box.events()) == before

    page.evaluate("new Promise(done => { onpopstate = () => done(); history.back() })")
    expect(page).to_have_url(root + "review")
    expect(text).to_have_value("use tabs in Go")
    page.locator("#editing [type=reset]").click()
    page.locator("[data-key=c]").click()
    expect(page.locator(".lead .text")).to_have_text("use yarn")
    ready(page)
    page.locator("[data-key=c]").dispatch_event("click", {"detail": 2})  # a slow double click
    page.get_by_label("Author").focus()
    page.get_by_label("Author").select_option("codex")
    expect(page).to_have_url(re.compile("agent=codex"))
    expect(page.locator(".lead .text")).to_have_text("use yarn")
    press(page, "c", "Nothing waits for you")
    assert len(box.call("recent", confirmed=True)["hits"]) == 3


def test_enter_back_new_choices_and_a_daemon_that_has_gone(box, page):
    box.save({"text": "Caroline runs billing", "project": "shop"}, agent="codex")
    expect(page.get_by_label("Project").locator("option")).to_have_text(["Any project", "shop"])
    page.get_by_label("Kind").select_option("command")
    expect(page.locator("h1")).to_have_text("Nothing matches these filters")
    page.evaluate("history.back()")
    expect(page.locator(".row")).to_have_count(1)
    expect(page.get_by_label("Kind")).to_have_value("")

    page.get_by_role("searchbox").fill("who is Carol")
    expect(page.locator(".verdict q")).to_have_text("who is Caroline")
    press(page, "Enter", "No match")

    box.kill()
    page.locator("#pages a").last.click()
    expect(page.locator("#trouble")).to_contain_text("engram ui")
    expect(page.get_by_role("searchbox")).to_have_value("who is Carol")


def test_an_error_takes_the_place_of_what_is_no_longer_true(box, page):
    box.save("staging is on port 5432")
    box.call("search", query="staging", asker="codex")
    root = page.url
    page.goto(root + "audit")
    page.get_by_label("Memory id").fill("ffffffff")
    expect(page.locator("#content")).to_contain_text("ffffffff")
    expect(page.locator(".trace, [data-live]")).to_have_count(0)

    cycle = cycles.start(box.home, "nightly", "2s")
    page.goto(f"{root}cycles/{cycle}")
    expect(page.locator("#content #cause")).to_contain_text("expired")
    expect(page.locator(".eyebrow")).to_have_count(0)
