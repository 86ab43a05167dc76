"""Every command, under its heading in `engram help all`.

`reading.search` is `SEARCH` in `commands/reading.py`, and `tail` is `TAIL` in `commands/tail.py`.
"""

HEADINGS = {
    "Find": "reading.search reading.recent reading.show reading.history fix pick tail ui",
    "Correct and review": "edit review review.confirm review.reject review.feedback settle audit "
    "erasing.forget erasing.restore erasing.purge redact",
    "Capture": "scan shell-init git-hook run telegram pause pause.resume",
    "Work with agents": "install install.uninstall skill context snapshot cycle mcp hook token",
    "Plan and organise": "agenda agenda.brief tasks.dump tasks.done project vault vault.promote "
    "distil",
    "Move and keep safe": "backup export import_.import sync",
    "Run and check": "setup status status.stats doctor daemon.start daemon.stop daemon.serve "
    "drain drain.reindex model completion",
}
# The module and the heading of each command.
COMMANDS = {
    entry.rpartition(".")[2]: (entry.partition(".")[0].replace("-", "_"), heading)
    for heading, entries in HEADINGS.items()
    for entry in entries.split()
}
