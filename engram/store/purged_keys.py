"""The file of purged keys, by which a writer refuses one while the daemon is down."""

from __future__ import annotations

import os

from buffer import durable
from buffer.home import Home
from buffer.save import OPEN_TO_A_PERSON
from engram.store.log import Log

# A purge that left text, or that a later event names, waits for a person or was turned down.
_KEYS = """
SELECT DISTINCT key.value, stone.body ->> 'trust' = 'evidence' AND stone.body ->> 'scripted' IS NULL
FROM events AS stone, json_each(stone.body, '$.keys') AS key
WHERE stone.type = 'purged' AND NOT EXISTS (
    SELECT 1 FROM events WHERE memory = stone.memory AND type != 'purged'
    AND (body ->> 'text' IS NOT NULL OR instr(body, stone.id))
)
"""


async def publish(log: Log) -> None:
    path = Home(os.path.dirname(log.path)).purged_keys
    if keys := await log.rows(_KEYS):
        lines = (f"{OPEN_TO_A_PERSON if by_agent else ''}{key}\n" for key, by_agent in keys)
        durable.write_file(path, (line.encode() for line in lines))
    else:
        durable.remove(path)
