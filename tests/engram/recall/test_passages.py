import json
import socket
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import corpus
from buffer.excerpts import woven
from engram.index.pieces import LONGEST, pieces_of
from engram.index.projection import Projection
from engram.index.vectors import signs_of
from engram.mcp.search_reply import USUAL_BYTES
from engram.recall.by_pieces import PieceIndex
from engram.recall.model import unit
from engram.store import sqlite
from tests.mcp_client import mcp_session

FINDING = "The uploads stalled because the proxy drops idle sockets after ninety seconds."


def filler(start, count=14):
    return "\n\n".join(corpus.sentences()[start : start + count])


def exchange(middle=FINDING, number=0, **fields):
    answer = f"{filler(40 * number)}\n\n{middle}\n\n{filler(40 * number + 20)}"
    return {"kind": "exchange", "text": f"Q: Look into job {number}\n\nA: {answer}", **fields}


def in_index(box, query):
    db = sqlite.open_readonly(box.home.index)
    try:
        return sqlite.rows(db, query)
    finally:
        db.close()


@given(
    st.lists(st.sampled_from(["\n\nA: ", "\n\nQ: ", "\n", " ", ". ", "İ長", "word" * 40])),
    st.sampled_from(["exchange", "note"]),
)
def test_pieces_are_short_and_weave_back_into_all_that_was_said(parts, kind):
    text = "Q: " + "start " * 20 + "".join(parts) + "end"
    memory = {"kind": kind, "text": text, "data": {}}
    pieces = pieces_of(memory)
    assert all(len(each.text) <= LONGEST for each in pieces)
    assert all(text.startswith(each.text, each.start) for each in pieces)
    whole = woven(memory, [each._asdict() for each in pieces])
    assert [whole.count(word) for word in ("start", "word", "長")] == [
        text.count(word) for word in ("start", "word", "長")
    ]


@pytest.mark.parametrize("data", [{"commands": "make"}, {"failures": [1, {"error": 2, "then": 3}]}])
def test_an_exchange_may_have_data_of_any_shape(data):
    assert len(pieces_of({"kind": "exchange", "text": "Q: hm", "data": data})) == 2


def test_every_interface_shows_the_passage_and_not_the_head_of_a_long_text(box):
    command = "xargs -n 500 git push origin --delete"
    data = {"commands": [*(f"make part{n}" for n in range(14)), command], "files": ["net.py"]}
    box.save(exchange(data=data), {"text": f"{filler(100, 30)} Rotate the zebra key weekly."})
    (hit,) = box.call("search", query="idle sockets proxy", limit=1)["hits"]
    best = hit["passages"][0]
    assert best["part"] == "agent"
    assert FINDING in best["text"]
    assert hit["text"].startswith(best["text"], best["start"])
    assert FINDING in box.engram("search", "idle sockets proxy").stdout
    assert "zebra key weekly" in box.engram("search", "zebra").stdout
    with mcp_session(box) as session:
        shown = session.call("search", query="idle sockets proxy")["hits"][0]
        assert f"\n$ {command}" in session.call("search", query="xargs push")["hits"][0]["text"]
    assert shown["text"].startswith("Q: Look into job 0")
    assert FINDING in shown["text"]
    assert (shown["match"], shown["data"]) == ("strong", {"files": ["net.py"]})


def test_a_reply_is_short_has_no_padding_and_keeps_its_types(box):
    tags = [f"topic-{n}-{'x' * 30}" for n in range(12)]
    note = {"text": "Quokka census", "tags": tags, "data": {"sites": ["a" * 90] * 40, "n": 3}}
    box.save(note, *(exchange(f"{FINDING} Seen {n} times.", n) for n in range(12)))
    with mcp_session(box) as session:
        usual = session.text("search", query="idle sockets proxy")
        assert len(session.call("search", query="idle sockets proxy", limit=12)["hits"]) == 12
        nothing = session.text("search", query="marzipan harpsichord zeppelin job")
        (counted,) = session.call("search", query="quokka census job")["hits"]
    assert USUAL_BYTES * 0.7 < len(usual.encode()) <= USUAL_BYTES
    assert usual.startswith('{"verdict":"strong"')
    assert json.loads(nothing)["verdict"] == "none"
    assert len(nothing) < 600
    assert counted["data"]["n"] == 3
    assert counted["data"]["sites"][0] == "a" * 90
    assert counted["tags"][0] == tags[0]


def test_a_piece_is_found_by_meaning_embedded_once_and_erased_with_its_text(model_box):
    finding = "The puppy chewed through the sofa cushions and a leg of the armchair."
    box, first = model_box, exchange(finding, key="job")
    box.save(first, exchange("Lunch was late.", 1))
    box.call("drain")
    best = box.call("search", query="dog ruined furniture")["hits"][0]["passages"][0]
    assert finding in best["text"]

    # A code that the model would never give shows whether a piece was embedded again.
    box.engram("stop")
    db = sqlite.open_writable(box.home.index)
    sqlite.sum_pages(db)
    db.execute("UPDATE pieces SET code = ? WHERE place = 1", (b"\1" * 384,))
    db.close()
    box.start()
    (grown,) = box.save(first | {"text": f"{first['text']}\n\nA: It is mended now."})
    box.call("drain")
    assert in_index(box, "SELECT code FROM pieces WHERE place = 1") == [(b"\1" * 384,)] * 3

    box.call("purge", id=grown["id"], person=True)
    assert in_index(box, "SELECT count(DISTINCT seq) FROM pieces") == [(1,)]
    assert "puppy" not in json.dumps(box.call("search", query="dog ruined furniture"))


def test_the_newest_is_embedded_first_and_status_says_how_long_the_rest_takes(box):
    days = ["2024-03-01", "2024-05-01", "2024-01-01"]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        box.configure(f'[embedding]\nmodel = "slow"\nurl = "{url}"\n')
        box.start()
        box.save(*(exchange(number=n, at=f"{day}T00:00:00Z") for n, day in enumerate(days)))
        box.call("recent")
        assert "3 to embed (0% done, about 1 s left)" in box.engram("status").stdout
        box.kill()
    with closing(Projection(box.home.log, box.home.index)) as index:
        waiting = index.vectors.waiting(100)
    assert [each.pieces[0] for each in waiting] == [f"Look into job {n}" for n in (1, 0, 2)]


def test_a_list_of_a_day_gives_each_exchange_by_its_request_and_its_last_turn(box):
    long = exchange(thread="one")
    box.save(long | {"text": f"{long['text']}\n\nA: All of it is mended."})
    with mcp_session(box) as session:
        (hit,) = session.call("search", query="what did we do today")["hits"]
    assert hit["text"] == "Q: Look into job 0 …\nA: All of it is mended."


def test_among_many_exchanges_the_nearest_piece_in_scope_is_found_until_it_is_dropped():
    vectors = unit(np.random.default_rng(0).standard_normal((4000, 3, 384), np.float32))
    wholes, rows = unit(vectors.sum(axis=1)), np.arange(4000)
    index = PieceIndex(None, 384, lambda vector, _: wholes @ vector)
    index.take(rows, tuple(signs_of(each).tobytes() for each in vectors))
    asked, everywhere = vectors[1234, 2], np.ones(4000, bool)
    assert 1234 in index.nearest(asked, everywhere)
    assert 1234 not in index.nearest(asked, rows != 1234)
    index.drop(np.array([1234]))
    assert 1234 not in index.nearest(asked, everywhere)
