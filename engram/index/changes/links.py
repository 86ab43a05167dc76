"""The links from each claim to the earlier ones that it may replace.

A claim is judged against the few earlier claims that are nearest to it. Its `bar` is how near the
last of those is. It is judged again when an earlier claim arrives that reaches its bar, or when one
of its nearest goes, so the links depend on what is current and never on the order of arrival.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import apsw
import numpy as np
import orjson

from buffer.records import Body, Document, Event
from engram.index.changes.claim import READ_CHARACTERS, Claim, claim_of
from engram.index.changes.judging import may_replace
from engram.index.changes.pool import ALIKE, UNCOMPARED, Pool, code_for
from engram.index.vectors import Floats
from engram.store import sqlite
from engram.store.authority import authority_of
from engram.store.lineage import BOTH_HOLD, CURRENT, FORGOTTEN, Version
from engram.store.log import listed
from engram.store.projects import Projects
from engram.store.sqlite import IN_LIST

_KINDS = ("note", "decision", "fact", "procedure", "preference")
_EVERYWHERE = ""  # the circle of preferences, and of memories with no project
_NEAREST = 6
_NEAR_IF_TOLD, _NEAR = round(0.15 * ALIKE), round(0.35 * ALIKE)
_MOST_A_STEP, _PRODUCTS_A_STEP = 64, 2_000_000
_Near = tuple[int, float, float, int]  # a product, and the earlier claim's times and position
_claim_of = lru_cache(4096)(claim_of)


class Embedded(NamedTuple):
    """The model whose vectors to go by."""

    fingerprint: str
    floor: float


class _Waiting(NamedTuple):
    seq: int
    circle: str
    at: float
    since: float
    code: bytes


class Links:
    """Used from the index's writing thread."""

    def __init__(self, db: apsw.Connection) -> None:
        self._db = db
        self._pools: dict[str, Pool] | None = None

    def project(self, versions: list[Version], fresh: list[Event], known_up_to: int) -> None:
        """Note what is to be compared, and what was settled."""
        known = [each for each in versions if each.event["seq"] <= known_up_to]
        if known:
            self.drop([each.event["seq"] for each in known if each.state != CURRENT])
            seqs = listed([each.event["seq"] for each in known])
            self._db.execute(f"DELETE FROM gave_way WHERE seq {IN_LIST}", (seqs,))
        claims = [
            (each.event["seq"], each.body["memory"], _circle(each.body))
            for each in versions
            if each.state == CURRENT and _is_claim(each.body)
        ]
        self._db.execute(
            "INSERT OR IGNORE INTO claims (seq, memory, circle) "
            "SELECT value ->> 0, value ->> 1, value ->> 2 FROM jsonb_each(?)",
            (listed(claims),),
        )
        self._db.executemany(  # such as a proposal that was accepted before it had a vector
            "UPDATE unembedded SET urgent = 1 WHERE seq = ?",
            [(seq,) for seq, *_ in claims if seq <= known_up_to],
        )
        self._db.executemany(
            "INSERT INTO gave_way VALUES (?, ?, ?)",
            [
                (each.event["seq"], each.body["memory"], each.gave_way_to)
                for each in versions
                if each.state == FORGOTTEN and each.gave_way_to
            ],
        )
        self._db.executemany(
            "INSERT OR IGNORE INTO both_hold VALUES (?, ?)",
            [
                sorted((event["body"]["memory"], newer))
                for event in fresh
                if event["type"] == BOTH_HOLD and authority_of(event)
                for newer in event["body"].get("newer", ())
            ],
        )

    def drop(self, seqs: list[int]) -> None:
        gone = f"DELETE FROM claims WHERE seq {IN_LIST} RETURNING seq, circle"
        for seq, circle in sqlite.rows(self._db, gone, listed(seqs)) if seqs else ():
            self._db.execute(
                """UPDATE claims SET bar = NULL
                WHERE seq IN (SELECT newer FROM nearest WHERE older = :seq);
                DELETE FROM nearest WHERE older = :seq OR newer = :seq;
                DELETE FROM changes WHERE older = :seq OR newer = :seq""",
                {"seq": seq},
            )
            if self._pools and circle in self._pools:
                self._pools[circle].remove(seq)

    def forget_texts(self) -> None:
        """Also after a failure, when what is held here may not be what the file holds."""
        self._pools = None
        _claim_of.cache_clear()

    def begin(self, model: Embedded | None, projects: Projects) -> None:
        """Start anew if the model is another, or if projects were joined."""
        refs = sqlite.rows(self._db, f"SELECT DISTINCT project FROM totals WHERE kind IN {_KINDS}")
        joined = defaultdict(list)
        for (ref,) in sorted(refs):
            joined[projects.of(ref).ref if ref else ""].append(ref)
        groups = sorted(each for each in joined.values() if len(each) > 1)
        for mark, now, undone in (
            ("compared_by", model.fingerprint if model else "", "bar = NULL, code = NULL"),
            ("compared_within", hashlib.sha256(orjson.dumps(groups)).hexdigest(), "bar = NULL"),
        ):
            if sqlite.mark(self._db, mark) != now:
                self._pools = None
                with self._db:
                    self._db.execute(f"UPDATE claims SET {undone}")
                    sqlite.set_mark(self._db, mark, now)

    def count_waiting(self, most: int) -> int:
        query = "SELECT count(*) FROM (SELECT 1 FROM claims WHERE bar IS NULL LIMIT ?)"
        return int(sqlite.value(self._db, query, most))

    def step(self, model: Embedded | None, projects: Projects) -> bool:
        """Do a little of what waits, unless vectors are still to come. All are coded first."""
        if model and (
            sqlite.mark(self._db, "model") != model.fingerprint
            or sqlite.value(self._db, "SELECT 1 FROM unembedded WHERE urgent = 1 LIMIT 1")
        ):
            return False
        if sqlite.mark(self._db, "compared_by") != (model.fingerprint if model else ""):
            self.begin(model, projects)
        if not self.count_waiting(1):
            return False
        try:
            with self._db:
                held = sum(len(pool.rows) for pool in self._loaded().values())
                most = min(_MOST_A_STEP, _PRODUCTS_A_STEP // (held + 1) + 1)
                if uncoded := self._waiting(_MOST_A_STEP, coded=False):
                    self._enter(uncoded, model, projects)
                else:
                    self._judge(self._waiting(most, coded=True), model, projects)
        except BaseException:
            self.forget_texts()
            raise
        return True

    def _waiting(self, most: int, *, coded: bool) -> list[_Waiting]:
        found = sqlite.rows(
            self._db,
            "SELECT seq, circle, at, since, code FROM claims INDEXED BY claims_waiting "
            "CROSS JOIN versions USING (seq) WHERE bar IS NULL AND (code IS NULL) = ? "
            "ORDER BY claims.seq DESC LIMIT ?",
            *(not coded, most),
        )
        return [_Waiting(*row) for row in found]

    def _loaded(self) -> dict[str, Pool]:
        if self._pools is None:
            pools: dict[str, Pool] = defaultdict(Pool)
            for circle, *row in self._db.execute(
                f"SELECT circle, seq, at, since, coalesce(bar, {UNCOMPARED}), code "
                "FROM claims CROSS JOIN versions USING (seq) WHERE code IS NOT NULL"
            ):
                pools[circle].add(*row)
            self._pools = pools
        return self._pools

    def _enter(self, uncoded: list[_Waiting], model: Embedded | None, projects: Projects) -> None:
        seqs = [each.seq for each in uncoded]
        claims, meanings = self._claims(seqs), self._meanings(seqs, model)
        coded = [w._replace(code=code_for(claims[w.seq], meanings.get(w.seq))) for w in uncoded]
        for pool, beside in self._meetings(coded, projects):
            reached = _later_ones_reached(pool, beside)
            self._db.execute(
                f"UPDATE claims SET bar = NULL WHERE seq {IN_LIST}", (listed(reached),)
            )
        for seq, circle, at, since, code in coded:
            self._loaded()[circle].add(seq, at, since, UNCOMPARED, code)
        self._db.executemany(
            "UPDATE claims SET code = ? WHERE seq = ?", [(each.code, each.seq) for each in coded]
        )

    def _judge(self, batch: list[_Waiting], model: Embedded | None, projects: Projects) -> None:
        claims = self._claims([each.seq for each in batch])
        bars = {
            seq: _NEAR_IF_TOLD if claim.tells_of_change else _NEAR for seq, claim in claims.items()
        }
        near: dict[int, list[_Near]] = defaultdict(list)
        for pool, beside in self._meetings(batch, projects):
            for each, products in zip(beside, pool.products([w.code for w in beside]), strict=True):
                near[each.seq] += _nearest_earlier(pool, each, products, bars[each.seq])
        pairs = []
        for each in batch:
            nearest = sorted(near[each.seq], reverse=True)[:_NEAREST]
            if len(nearest) == _NEAREST:
                bars[each.seq] = nearest[-1][0]
            self._loaded()[each.circle].set_bar(each.seq, bars[each.seq])
            pairs += [(older, each.seq) for *_, older in nearest]
        claims |= self._claims({older for older, _ in pairs} - claims.keys())
        meanings = self._meanings({seq for pair in pairs for seq in pair}, model)

        def is_change(older: int, newer: int) -> bool:
            cosine = None
            if model and older in meanings and newer in meanings:
                cosine = (float(meanings[older] @ meanings[newer]) - model.floor) / (
                    1 - model.floor
                )
            return may_replace(claims[newer], claims[older], cosine)

        for table, rows in {
            "nearest": pairs,
            "changes": [p for p in pairs if is_change(*p)],
        }.items():
            self._db.execute(
                f"DELETE FROM {table} WHERE newer {IN_LIST}; "
                f"INSERT INTO {table} SELECT value ->> 0, value ->> 1 FROM jsonb_each(?)",
                (listed(bars), listed(rows)),
            )
        self._db.executemany("UPDATE claims SET bar = ?2 WHERE seq = ?1", bars.items())

    def _meetings(
        self, batch: list[_Waiting], projects: Projects
    ) -> Iterator[tuple[Pool, list[_Waiting]]]:
        """Each pool, with those of the batch that can be in one scope with its claims."""
        for circle, pool in self._loaded().items():
            refs = [_EVERYWHERE, *projects.of(circle).stored_refs] if circle else None
            if beside := [each for each in batch if refs is None or each.circle in refs]:
                yield pool, beside

    def _claims(self, seqs: Collection[int]) -> dict[int, Claim]:
        query = f"SELECT seq, document FROM documents WHERE seq {IN_LIST}"
        found = sqlite.rows(self._db, query, listed(seqs))
        return {seq: _claim_in(orjson.loads(document)) for seq, document in found}

    def _meanings(self, seqs: Collection[int], model: Embedded | None) -> dict[int, Floats]:
        """Of each text's beginning."""
        query = f"SELECT seq, code, min(chunk) FROM chunks WHERE seq {IN_LIST} GROUP BY seq"
        if not (found := sqlite.rows(self._db, query, listed(seqs)) if model else []):
            return {}
        codes = np.array([np.frombuffer(code, np.int8) for _, code, _ in found], np.float32)
        codes /= np.maximum(np.linalg.norm(codes, axis=1, keepdims=True), 1)
        return {row[0]: vector for row, vector in zip(found, codes, strict=True)}


def _is_claim(body: Body) -> bool:
    """A checkpoint tells of one piece of work, and a ruling quotes what it overruled."""
    aside = body.get("key", "").startswith("checkpoint/") or "ruling" in body.get("tags", ())
    return body["kind"] in _KINDS and not aside


def _circle(body: Body) -> str:
    return _EVERYWHERE if body["kind"] == "preference" else body.get("project", _EVERYWHERE)


def _claim_in(memory: Document) -> Claim:
    rejected = memory["data"].get("rejected", [])
    options = "\n".join(map(str, rejected)) if isinstance(rejected, list) else str(rejected)
    return _claim_of(memory["text"][:READ_CHARACTERS], options[:READ_CHARACTERS])


def _later_ones_reached(pool: Pool, arrivals: Sequence[_Waiting]) -> list[int]:
    rows = pool.rows
    later = (rows["bar"] < UNCOMPARED) & (rows["at"] >= min(each.at for each in arrivals))
    if not later.any():
        return []
    best = pool.products([each.code for each in arrivals]).max(axis=0)
    seqs: list[int] = rows["seq"][later & (best >= rows["bar"])].tolist()
    return seqs


def _nearest_earlier(pool: Pool, claim: _Waiting, products: np.ndarray, least: int) -> list[_Near]:
    """Of equals, the latest count."""
    places = np.flatnonzero(products >= least)
    at, since = pool.rows["at"][places], pool.rows["since"]
    earlier = at < claim.at
    earlier[at == claim.at] = since[places[at == claim.at]] < claim.since
    places = places[earlier]
    if len(places) > _NEAREST:
        places = places[products[places] >= np.partition(products[places], -_NEAREST)[-_NEAREST]]
    rows, best = pool.rows[places], products[places]
    order = np.lexsort((rows["since"], rows["at"], best))[-_NEAREST:]
    columns = (best, rows["at"], rows["since"], rows["seq"])
    return list(zip(*(column[order].tolist() for column in columns), strict=True))
