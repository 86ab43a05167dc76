"""On a Python for which the model's libraries have no wheel."""

import pytest

from tests.sandbox import texts


@pytest.mark.parametrize("absent", [["onnxruntime"], ["onnxruntime", "numkong"]])
def test_search_goes_by_words_and_says_why(box, absent):
    box.configure("")
    hiding = f"import sys\nsys.modules.update(dict.fromkeys({absent}))\n"
    (box.folder / "sitecustomize.py").write_text(hiding)
    env = {"PYTHONPATH": str(box.folder)}
    box.engram("start", env=env)
    box.emit("Staging listens on 6543")
    answer = box.search("staging")
    assert texts(answer) == ["Staging listens on 6543"]
    assert f"words only: the model is unavailable ({absent[-1]} is not" in answer["notices"][0]
