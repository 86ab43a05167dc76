"""The web page as a browser meets it: in real Chromium, or as plain requests with a cookie jar."""

import re
import shutil
import urllib.error
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlencode, urljoin

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
).split()


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


class Reply:
    def __init__(self, response):
        with response:
            self.html = response.read().decode()
        self.status, self.headers, self.url = response.status, response.headers, response.url

    def texts(self, selector):
        found = BeautifulSoup(self.html, "html.parser").select(selector)
        return [" ".join(each.get_text().split()) for each in found]

    def links(self, selector):
        return [each["href"] for each in BeautifulSoup(self.html, "html.parser").select(selector)]

    def link(self, selector):
        return next(iter(self.links(selector)), None)


class Visitor:
    """A browser without scripts, which has followed a login link."""

    def __init__(self, link):
        self.cookies = urllib.request.HTTPCookieProcessor()
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), self.cookies)
        self.root = link
        self.first = self.get("")
        self.root = self.first.url
        token = re.search(r'name="csrf" value="(.+?)"', self.first.html)
        self.csrf = token and token[1]

    def get(self, path="", headers=None, **query):
        return self._open(path + f"?{urlencode(query)}" * bool(query), None, headers)

    def post(self, path, headers=None, **form):
        return self._open(path, urlencode({"csrf": self.csrf} | form).encode(), headers)

    def press(self, page, label, **typed):
        """Send a form of `page` as it was shown, by the button whose text starts with `label`."""
        buttons = BeautifulSoup(page.html, "html.parser").select("button")
        button = next(each for each in buttons if each.get_text().startswith(label))
        form = button.find_parent("form")
        sent = [*form.select("input"), *([button] if button.get("name") else [])]
        fields = {each["name"]: each.get("value", "") for each in sent}
        fields |= {box["name"]: box.get_text()[1:] for box in form.select("textarea")}
        assert typed.keys() <= fields.keys()
        crlf = {name: value.replace("\n", "\r\n") for name, value in (fields | typed).items()}
        return self.post(form["action"], **crlf)

    def _open(self, path, body, headers):
        request = urllib.request.Request(urljoin(self.root, path), body, headers or {})
        try:
            return Reply(self._opener.open(request, timeout=120))
        except urllib.error.HTTPError as refusal:
            return Reply(refusal)
