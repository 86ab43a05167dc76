"""Who may answer for the replica. Another machine must prove its name, unless the URL says not.

Only the URL can waive that: a PG* variable or a service file may be meant for another database.
"""

from __future__ import annotations

import os
import ssl
from ipaddress import ip_address
from typing import Any

from psycopg import pq
from psycopg.conninfo import conninfo_attempts, make_conninfo

Options = dict[str, Any]  # of a connection, as libpq names them

_VERIFIED = "verify-full"
_USERS_ROOTS = "~/.postgresql/root.crt"
_SYSTEM_ROOTS = (
    "/etc/ssl/certs/ca-certificates.crt",  # Debian, Arch, Alpine
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  # Fedora
    "/etc/ssl/ca-bundle.pem",  # SUSE
    "/etc/ssl/cert.pem",  # macOS, BSD
)
_TRUST = "add ?sslrootcert=/path/to/ca.pem to the URL, with the certificate of the server's issuer"
_UNCHECKED = "?sslmode=require encrypts without checking who answers"
_REMEDIES = {
    "does not support SSL": "turn on TLS there, or use an SSH tunnel to localhost; on a network "
    "that you trust, add ?sslmode=disable to the URL",
    "does not match host name": f"put the certificate's name in the URL; {_UNCHECKED}",
    "certificate verify failed": f"if its certificate is in date, {_TRUST}; {_UNCHECKED}",
    "root certificate file": _TRUST,
}


def attempts(given: Options) -> list[Options]:
    """The options for each address that the URL leads to, in the order to try them."""
    settled = _settled(given)
    places = {name: settled.get(name, "") for name in ("host", "hostaddr", "port")}
    found: list[Options] = [dict(attempt) for attempt in conninfo_attempts(given | places)]
    for attempt in found:
        if is_remote(attempt) and not given.get("sslmode"):
            attempt["sslmode"] = _VERIFIED
        if attempt.get("sslmode", settled.get("sslmode")) == _VERIFIED:
            attempt["host"] = attempt["host"] or attempt["hostaddr"]
            attempt |= {"sslmode": _VERIFIED, "sslrootcert": _roots(settled.get("sslrootcert"))}
    return found


def is_remote(attempt: Options) -> bool:
    """Any name but localhost is, wherever it resolves to today."""
    host, address = attempt["host"], attempt["hostaddr"]
    named_here = host.lower() in ("", "localhost") or host[0] in "/@" or _is_loopback(host)
    return not named_here or bool(address and not _is_loopback(address))


def remedy(said: str) -> str:
    """What to add to the driver's complaint, if it is about TLS."""
    for sign, advice in _REMEDIES.items():
        if sign in said:
            return f". To go on, {advice}. Give the new URL to `engram sync setup`"
    return ""


def _settled(given: Options) -> dict[str, str]:
    """With what service files and PG* variables add.

    libpq reads those only when asked to connect. The invalid option stops it before it does.
    """
    conninfo = make_conninfo(**given | {"target_session_attrs": "invalid"})
    unconnected = pq.PGconn.connect_start(conninfo.encode())
    try:
        return {
            each.keyword.decode(): os.fsdecode(each.val) for each in unconnected.info if each.val
        }
    finally:
        unconnected.finish()


def _roots(chosen: str | None) -> str:
    """Always a file: `system` would have the driver's own OpenSSL look where it was built."""
    if chosen and chosen != "system":
        return chosen
    users = os.path.expanduser(_USERS_ROOTS)
    files = [None if chosen else users, ssl.get_default_verify_paths().cafile, *_SYSTEM_ROOTS]
    return next((file for file in files if file and os.path.exists(file)), users)


def _is_loopback(address: str) -> bool:
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback
