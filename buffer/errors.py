"""Failures that a user can act on. The message names the cause."""


class EngramError(Exception):
    """Exit code 1, or HTTP 500."""

    exit_code = 1
    http_status = 500


class Refused(EngramError):
    """The input was bad, or over a limit. Nothing was written."""

    http_status = 400


class UsageError(Refused):
    exit_code = 2


class Forbidden(Refused):
    """The caller may not do this."""

    http_status = 403


class NotFound(Refused):
    http_status = 404


class Conflict(Refused):
    """What the caller was shown has changed since."""

    http_status = 409


class Unavailable(EngramError):
    """The daemon or the store cannot serve now. A write may go to the spool instead."""

    http_status = 503


def from_http(status: int, message: str) -> EngramError:
    for kind in (Refused, Forbidden, NotFound, Conflict, Unavailable):
        if kind.http_status == status:
            return kind(message)
    return EngramError(message)
