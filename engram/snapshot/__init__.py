"""What is true of this machine now. It is cached for a minute and never logged."""

from buffer.home import Home


def cache_path(home: Home) -> str:
    return home.path("snapshot.json")
