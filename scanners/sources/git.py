"""Commits on the local branches of known projects."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from buffer import git
from buffer.capture import commit_fields, readable
from buffer.project import find_repository
from scanners import files, wording
from scanners.keys import fingerprint
from scanners.machine import Machine
from scanners.records import EXCLUDED, Cursor, Fields, Item, Record, Skip, Unit, each

MOST_COMMITS = 20_000
_LONGEST_MESSAGE = 60_000
_SIGNS = ("HEAD", "packed-refs", "logs/HEAD", "reftable/tables.list")
_LOG = (
    *("log", "--no-merges", "--no-show-signature", "--name-only", "-z"),
    *("--encoding=UTF-8", "--format=%x01%H%x00%an%x00%ct%x00%B"),
    *("--ignore-missing", "--stdin"),
)


def units(machine: Machine) -> Iterator[Unit]:
    found = filter(None, map(find_repository, filter(os.path.isdir, machine.known_folders())))
    for common, root in {one.common_folder: one.root for one in found}.items():
        branches = files.matching(common, "refs/heads/**")
        signs = map(files.stamp_of, [*branches, *(f"{common}/{name}" for name in _SIGNS)])
        reader = (
            partial(_read, root, common) if not machine.excluded(root) else lambda _: [EXCLUDED]
        )
        yield Unit(root, fingerprint(*signs), reader, os.path.getmtime(common))


def _read(root: str, common: str, cursor: Cursor) -> Iterator[Record]:
    def records(entry: str) -> Iterator[Record]:
        sha, author, committed, message, *names = entry.split("\0")
        commit = commit_fields(
            sha,
            wording.excerpt(message, _LONGEST_MESSAGE),
            author=author,
            committed=int(committed),
            files=[name.removeprefix("\n") for name in names if name.strip()],
        )
        key, text, data = commit["key"], commit["text"], commit["data"]
        fields = Fields(kind="commit", key=key, agent="git", text=text, data=data)
        yield Item(fields, (int(committed), int(committed) + 1), root)

    tips = _git(root, "", "rev-list", "--no-walk", "--ignore-missing", "--branches", "HEAD").split()
    revisions = [*tips, *(f"^{seen}" for seen in cursor.position.get("tips", ()))]
    if tips:
        # Telling a rename needs contents, which a partial clone would have to fetch.
        is_partial = files.matching(common, "objects/pack/*.promisor")
        options = (*_LOG, "--no-renames") if is_partial else _LOG
        wanted = "".join(f"{each}\n" for each in revisions)
        log = _git(root, wanted, *options, f"--max-count={MOST_COMMITS + 1}")
        entries = f"\0{log}".split("\0\1")[1:]
        if len(entries) > MOST_COMMITS:
            yield Skip(f"history before the newest {MOST_COMMITS:,} commits")
        yield from each(reversed(entries[:MOST_COMMITS]), records)
    cursor.position = {"tips": tips}


def _git(root: str, stdin: str, *arguments: str) -> str:
    return readable(git.run(root, *arguments, "--", stdin=stdin))
