"""Some models give all texts much the same vector, and tell them apart by the little that is left.

One-byte codes would clip what is common and blur the rest, so the common part is taken out.
"""

from __future__ import annotations

import numpy as np

from engram.index.vectors import Floats
from engram.recall.model import Model, unit

_MUCH_IN_COMMON = 0.3
# Changing these changes the vectors, so they are part of the fingerprint.
_VARIED = """
Rain is expected along the coast tomorrow.
How do I undo the last change?
tar -xzf backup.tgz -C /srv
The committee approved the budget after a long debate.
My sister adopted a grey kitten.
Fix a crash when the list is empty
What time does the train leave?
Whisk the eggs and fold in the flour.
The function returns an error if the file is missing.
Thanks, that sounds great!
Interest rates fell for a third month.
We chose the simpler design because it is easier to test.
The violin was made in the eighteenth century.
Take one tablet twice a day.
SELECT name FROM customers WHERE id = 7
Who scored in the final?
Der Schlüssel liegt unter der Matte.
Mostrar todos los archivos de la carpeta
Завтра магазин будет закрыт.
明天下午三点开会
設定を保存して終了する
오늘 날씨가 좋네요
The server stopped answering at midnight.
Glaciers carved these valleys long ago.
"""


class CentredModel:
    def __init__(self, model: Model) -> None:
        self._model = model
        texts = _VARIED.strip().splitlines()
        self._centre = np.mean([model.passages(text)[0] for text in texts], axis=0)
        self.fingerprint = f"{model.fingerprint}\0{_VARIED}"
        self.dimensions, self.choice = model.dimensions, model.choice
        self.multilingual = model.multilingual
        self.floor = 0.0

    def question(self, text: str) -> Floats:
        return unit(self._model.question(text) - self._centre)

    def passages(self, text: str) -> list[Floats]:
        return [unit(vector - self._centre) for vector in self._model.passages(text)]


def centred_if_need_be(model: Model) -> Model:
    return CentredModel(model) if model.floor >= _MUCH_IN_COMMON else model
