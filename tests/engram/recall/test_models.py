"""Changing, losing and serving the embedding model."""

import json
import os
import select
import shutil
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from buffer.errors import Unavailable
from engram.recall import model_files, server_model
from engram.recall.model import ModelSettings
from engram.recall.model_files import load_model
from tests.conftest import CACHE
from tests.sandbox import eventually, texts

NOTES = ["The puppy needs its shots", "Invoices are sent on the first of the month"]
BY_MEANING = "dog vaccination"


@pytest.fixture
def model():
    return load_model(ModelSettings(), lambda done, size: None)


@pytest.fixture
def server(model):
    """The real model behind an OpenAI-style address, cut to 128 dimensions."""

    class Embeddings(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, answer = (200, served.shown) if served.shown else (404, {})
            if self.path == "/v1/embeddings":
                served.released.wait()
                served.hung_up += select.select([self.connection], [], [], 0)[0]
                vectors = [model.question(text)[:128].tolist() for text in asked["input"]]
                vectors = [[first + served.common, *rest] for first, *rest in vectors]
                data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
                status, answer = 200 if served.well else 500, {"data": data[::-1]}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Embeddings) as served:
        served.well, served.shown, served.released = True, None, threading.Event()
        served.common, served.hung_up = 0, []
        served.config = f'[embedding]\nmodel = "cut"\nurl = "http://127.0.0.1:{served.server_port}"'
        threading.Thread(target=served.serve_forever).start()
        yield served
        served.released.set()
        served.shutdown()


def search(box, query):
    box.call("drain")
    return box.call("search", query=query)


def test_a_change_of_model_embeds_again_and_never_mixes_vectors(model_box, other_box, server):
    server.released.set()
    model_box.save(*NOTES)
    scores = []
    for config in ("", '[embedding]\npooling = "cls"', server.config, ""):
        model_box.configure(config)
        assert texts(model_box.call("search", query="puppy"))[0] == NOTES[0]
        answer = search(model_box, BY_MEANING)
        assert (answer["model"], texts(answer)[0]) == ("ready", NOTES[0])
        scores.append(answer["hits"][0]["score"])
    assert len(set(scores)) == 3
    assert scores[0] == scores[3]


def test_a_model_whose_vectors_are_mostly_alike_finds_a_passage_as_well(box, server):
    server.common = 1.0
    server.released.set()
    box.configure(server.config)
    turns = "\n\n".join(f"A: {text}. " + f"{text}, as I said. " * 6 for text in NOTES)
    box.save({"text": f"Q: What is left to do this week?\n\n{turns}", "kind": "exchange"})
    box.call("drain")
    [near], [far] = (
        box.call("search", query=query, explain=True)["hits"]
        for query in (BY_MEANING, "how tall is Mont Blanc")
    )
    assert near["explain"]["meaning"] > 0.55
    assert far["explain"].get("meaning", 0) < 0.2


def test_embedding_again_and_again_does_not_grow_the_index(model_box):
    model_box.save(*(f"note number {number}" for number in range(150)))
    sizes = []
    for pooling in ("cls", "mean") * 2:
        model_box.configure(f'[embedding]\npooling = "{pooling}"')
        model_box.call("drain")
        model_box.engram("stop")
        sizes.append(os.path.getsize(model_box.home.index))
    assert sizes[-1] < 1.2 * sizes[0]


def test_a_model_that_is_slow_or_fails_holds_up_no_write_or_search(box, server):
    box.configure(server.config)
    box.start()
    assert box.call("observations", text=NOTES[0])["status"] == "stored"
    assert box.call("status")["model"]["state"] == "loading"
    server.released.set()
    assert texts(search(box, BY_MEANING)) == NOTES[:1]
    server.well = False
    answer = box.call("search", query="puppy")
    assert texts(answer) == NOTES[:1]
    assert "by words only: the embedding server" in answer["advice"]


def test_a_search_gives_up_on_a_loading_model_without_hanging_up(server, monkeypatch):
    server.released.set()
    url = f"http://127.0.0.1:{server.server_port}"
    served = server_model.ServerModel(ModelSettings(model="cut", url=url))
    server.released.clear()
    monkeypatch.setattr(server_model, "_QUESTION_TIMEOUT", 0.05)
    for _ in range(2):
        with pytest.raises(Unavailable, match="may be loading"):
            served.question("puppy")
    monkeypatch.setattr(server_model, "_QUESTION_TIMEOUT", 60)
    server.released.set()

    def answered():
        with suppress(Unavailable):
            return len(served.question("puppy"))

    assert eventually(answered) == 128
    assert server.hung_up == []


def test_text_goes_to_no_other_machine_without_permission(box, server):
    box.configure('[embedding]\nmodel = "m"\nurl = "http://models.invalid:11434"')
    [problem] = box.call("drain")["problems"]
    assert "allow_remote" in problem["problem"]
    server.shown = {"remote_host": "https://models.invalid"}
    box.configure(server.config)
    [problem] = box.call("drain")["problems"]
    assert "routed to a cloud service" in problem["problem"]


def test_files_that_cannot_be_loaded_are_downloaded_again_only_once(model, monkeypatch):
    fetched = []
    monkeypatch.setattr(model_files, "_downloaded", set())
    monkeypatch.setattr(model_files, "_cached", lambda settings: (__file__, __file__))
    monkeypatch.setattr(
        model_files, "_download", lambda *_, again: fetched.append(again) or (__file__, __file__)
    )
    for _ in range(3):
        with pytest.raises(Exception, match="INVALID_PROTOBUF"):
            load_model(ModelSettings(), lambda done, size: None)
    assert fetched == [True]


@pytest.mark.parametrize("fault", ["missing", "cut"])
def test_without_its_model_it_searches_by_words_and_says_so(box, model, fault):
    cache = box.folder / "models"
    if fault == "cut":
        shutil.copytree(CACHE / "models", cache, symlinks=True)
        os.truncate(next(cache.rglob("model_quantized.onnx")), 100_000)
    box.configure("")
    box.save(*NOTES)
    box.engram("start", env={"HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "1"})
    answer = search(box, "puppy")
    assert texts(answer) == NOTES[:1]
    assert "Searched by words only: the model is unavailable" in answer["advice"]
    assert box.call("status")["health"] == "degraded"

    box.engram("stop")
    box.engram("start", env={"HF_HUB_CACHE": str(cache)})
    assert texts(search(box, BY_MEANING))[0] == NOTES[0]


def test_with_its_model_at_hand_the_daemon_opens_no_network_connection(box, model):
    box.configure("")
    box.save(*NOTES, "wakes the vendor rules: " + "q7Xw2LmP9v" + "Kd4Rt8ZnB3Hs6Yc1")
    trace = box.folder / "trace"
    command = ["strace", "-f", "--seccomp-bpf", "-e", "trace=socket", "-o", trace]
    serving = threading.Thread(target=box.run, args=[*command, "engram", "serve"])
    serving.start()
    try:
        eventually(Path(box.home.socket).exists, seconds=120)
        assert texts(search(box, BY_MEANING))[0] == NOTES[0]
    finally:
        box.engram("stop")
        serving.join()
    assert "AF_UNIX" in trace.read_text()
    assert "AF_INET" not in trace.read_text()


def test_engram_model_lists_and_switches_and_keeps_the_rest_of_the_settings(box, model):
    box.configure('\ufeff# mine\n[scan]\nevery = "1h"\n\n[embedding]\nmodel = "none"\nfile = "x"\n')
    box.save(*NOTES)
    assert "* none" in box.engram("model").stdout
    assert "the model is now english" in box.engram("model", "English").stdout
    assert texts(box.call("search", query=BY_MEANING))[0] == NOTES[0]
    assert box.json("model")["current"] == "english"
    written = Path(box.home.config).read_text()
    assert written == '# mine\n[scan]\nevery = "1h"\n\n[embedding]\nmodel = "english"\n'

    assert "choose one of english, multilingual" in box.engram("model", "klingon", code=2).stderr
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(box.folder / "empty")}
    refused = box.engram("model", "multilingual", code=1, env=offline)
    assert "the model is unchanged" in refused.stderr
    assert Path(box.home.config).read_text() == written
    assert texts(box.call("search", query=BY_MEANING))[0] == NOTES[0]
