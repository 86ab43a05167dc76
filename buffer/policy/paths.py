"""Source paths that are never read."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_ENV_TEMPLATES = (".example", ".sample", ".template")
_KEY_SUFFIXES = (".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx")
_KEY_PREFIXES = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_CREDENTIAL_FOLDERS = (".ssh", ".gnupg", ".password-store", ".azure", ".config/gcloud")
_CREDENTIAL_FILES = (
    *(".netrc", "_netrc", ".pgpass", ".my.cnf", ".npmrc", ".pypirc", ".htpasswd", ".vault-token"),
    *(".git-credentials", ".s3cfg", ".boto", "credentials.json", ".credentials.json"),
    *(".aws/credentials", ".docker/config.json", ".kube/config", ".config/gh/hosts.yml"),
    *(".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".codex/auth.json"),
    *(".gemini/oauth_creds.json", "huggingface/token", "sops/age/keys.txt", "etc/shadow"),
    *("terraform.tfstate", "terraform.tfstate.backup", "credentials.tfrc.json"),
)


def denied(path: str, globs: Sequence[str] = ()) -> str | None:
    """Why `path` may not be a source, or None. Letter case never matters, as on macOS."""
    if "\0" in path:
        return "the path holds a NUL character"
    if reason := next(filter(None, map(_built_in, _forms(path))), None):
        return reason
    glob = matching_glob(path, globs)
    return glob and f"it matches the deny pattern {glob}"


def telling_names() -> list[str]:
    """The last name of a file that is denied by default, or a folder above it, holds one."""
    known = (*_CREDENTIAL_FILES, *_CREDENTIAL_FOLDERS)
    return [".env", *_KEY_SUFFIXES, *_KEY_PREFIXES, *map(os.path.basename, known)]


def matching_glob(path: str, globs: Sequence[str]) -> str | None:
    """The first of the user's own globs that covers `path`."""
    forms = _forms(path) if globs and "\0" not in path else ()
    for glob in globs:
        if any(_matches(form, pattern.lower()) for pattern in _patterns(glob) for form in forms):
            return glob
    return None


def _forms(path: str) -> list[str]:
    given = os.path.expanduser(path)
    return list(dict.fromkeys((os.path.abspath(given).lower(), os.path.realpath(given).lower())))


def _built_in(path: str) -> str | None:
    name = os.path.basename(path)
    is_env = name == ".envrc" or name.endswith(".env") or name.startswith(".env.")
    if is_env and not name.endswith(_ENV_TEMPLATES):
        return "it is an environment file"
    if name.endswith(_KEY_SUFFIXES) or (name.startswith(_KEY_PREFIXES) and name[-4:] != ".pub"):
        return "it is a key file"
    if any(path.endswith("/" + known) for known in _CREDENTIAL_FILES):
        return "it is a credentials file"
    for folder in _CREDENTIAL_FOLDERS:
        if f"/{folder}/" in path + "/":
            return f"it is in the credentials folder {folder}"
    return None


def _patterns(glob: str) -> list[str]:
    """`glob` as absolute patterns: as written, and with links in its fixed part resolved."""
    if not glob.strip():
        return []
    pattern = os.path.normpath(os.path.expanduser(glob))
    if not os.path.isabs(pattern):
        return ["/**/" + pattern]
    return [pattern, os.path.realpath(pattern)]


def _matches(path: str, pattern: str) -> bool:
    """Whether `pattern` matches `path` or a folder above it."""
    names = [name for name in path.split("/") if name]
    reached = {0}  # How many names the parts so far can have consumed.
    for part in filter(None, pattern.split("/")):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and _name_matches(names[n], part)}
        if not reached:
            return False
    return True


def _name_matches(name: str, part: str) -> bool:
    if part in (name, "*"):
        return True
    if not any(wildcard in part for wildcard in "*?["):
        return False
    from fnmatch import fnmatchcase

    return fnmatchcase(name, part)
