"""Passwords that only the program gives away: nothing else in the command says what they are."""

from __future__ import annotations

from buffer.policy.values import Value, is_placeholder
from buffer.policy.view import Span, View


class Flag:
    """`pattern` matches up to the password, within a command that starts with one of `programs`."""

    __slots__ = ("pattern", "programs", "sample")

    def __init__(self, programs: str, pattern: str, sample: str) -> None:
        self.programs = programs.split("|")
        self.pattern = pattern
        self.sample = sample


# Not find's -print, nor Docker's -p3306:3306.
_ATTACHED = r" -p(?=\S)(?!(?:rint[0f]?|rune|ath|erm)\b|\d{1,5}:\d)"
_USER = r"""(?P<quote>["']?)[^\s:"']{0,128}+:"""

# In a sample, {} stands for the password.
FLAGS = (
    Flag("mysql|mariadb|mongo|7z", _ATTACHED, "mysqldump -u root -p{} shop"),
    Flag("mongo|twine ", r"(?<!mkdir) -p (?![\d.:]+(?:\s|$))", "mongosh -u me -p {}"),
    Flag("sqlcmd|zip |mosquitto_|ipmitool", r" -P ?", "sqlcmd -S db -P {}"),
    Flag(
        "curl|http ",
        rf" (?:-[a-zA-Z]{{0,4}}[uU] ?|-a |--(?:(?:proxy-)?user|auth)[ =]){_USER}(?!//)",
        "curl -su me:{} x",
    ),
    Flag("curl", r""" -b ?(?=["']?[\w.-]{1,64}+=(?![$<{*]))""", "curl -b 'theme=dark; sid={}' x"),
    Flag("sshpass", r"(?<=sshpass)(?: -v)? -p ?", "sshpass -p {} ssh -p 2222 host"),
    Flag("redis-cli|valkey-cli", r" -a ", "redis-cli -h cache -a {} ping"),
    Flag("ldap", r" -w ", "ldapsearch -x -D cn=admin -w {}"),
    Flag("smbclient", r" -U ?[^\s%]{1,128}+%", "smbclient //nas/share -U me%{}"),
    Flag("openssl", r" (?:-k |-pass(?:in|out)? pass:)", "openssl rsa -passin pass:{} -in a"),
    Flag("ssh-keygen", r" -[NP] ", "ssh-keygen -t ed25519 -N {}"),
    Flag("htpasswd", r" -\w{0,4}b\w{0,4} (?:\S{1,256}+ ){1,2}(?=\S)", "htpasswd -b users me {}"),
    Flag("lftp ", r" -u [^\s,]{1,128}+,", "lftp -u me,{} host"),
)
PROGRAMS = [(program, flag) for flag in FLAGS for program in flag.programs]

_REST_OF_COMMAND = r"""(?:\\\r?\n|"[^"\n]{0,256}+"|'[^'\n]{0,256}+'|[^\n|;&`])*+"""


def find(view: View) -> list[Span]:
    text = view.text
    if " -" not in text:
        return []
    named = [(program, flag) for program, flag in PROGRAMS if program in text]
    return [span for program, flag in named for span in _passwords(text, program, flag)]


def _passwords(text: str, program: str, flag: Flag) -> list[Span]:
    import re

    spans = []
    position = 0
    pattern = re.compile(flag.pattern)
    for command in re.finditer(program + _REST_OF_COMMAND, text):
        for match in pattern.finditer(text, command.start(), command.end()):
            if match.start() < position:
                continue
            value = Value(text, match.end(), stops=match.groupdict().get("quote", ""))
            if not is_placeholder(value.text) and not value.text.startswith("-"):
                start, position = value.bounds()
                spans.append((start, position, "password"))
    return spans
