"""Who is calling: a person at a terminal, a known agent, or something that cannot be told."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final

CONFIRMED: Final = "confirmed"
EVIDENCE: Final = "evidence"
PERSON = "user"
UNKNOWN = "unknown"

# Variables are inherited, so command-line agents come before the editors that host them.
AGENT_VARIABLES = {
    "ENGRAM_AGENT": "",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "CODEX_SANDBOX_NETWORK_DISABLED": "codex",
    "QWEN_CODE": "qwen-code",
    "GEMINI_CLI": "gemini-cli",
    "OPENCODE": "opencode",
    "OPENCODE_CLIENT": "opencode",
    "CLAUDE_CODE_CHILD_SESSION": "claude-code",
    "CLAUDE_CODE_SESSION_ID": "claude-code",
    "COPILOT_CLI": "copilot-cli",
    "GOOSE_TERMINAL": "goose",
    "AMP_CURRENT_THREAD_ID": "amp",
    "PI_CODING_AGENT": "pi",
    "CLINE_ACTIVE": "cline",
    "ROO_ACTIVE": "roo",
    "ANTIGRAVITY_AGENT": "antigravity",
    "CURSOR_AGENT": "cursor",
    "CURSOR_SANDBOX": "cursor",
    "COPILOT_AGENT": "copilot",
    "AI_AGENT": "",
    "CLAUDECODE": "claude-code",
}
THREAD_VARIABLES = {
    "claude-code": "CLAUDE_CODE_SESSION_ID",
    "codex": "CODEX_THREAD_ID",
    "copilot-cli": "COPILOT_AGENT_SESSION_ID",
}
# Editors whose agents type into the same terminals as people, and leave no sign.
_SHARED_TERMINALS = ("kiro", "windsurf", "devin")
TERMINAL_VARIABLES = ("TERM_PROGRAM", "VSCODE_GIT_ASKPASS_NODE")
_CYCLE_VARIABLES = ("ENGRAM_CYCLE", "ENGRAM_STEP")  # a step is a script, wherever it runs


def _at_terminal() -> bool:
    return os.isatty(0) and os.isatty(1)


def calling_agent() -> str | None:
    for variable, agent in AGENT_VARIABLES.items():
        if value := os.environ.get(variable):
            if variable == "CLAUDECODE" and _at_terminal():
                return None  # a person's editor terminal has it too
            return agent or ("copilot" if "copilot" in value else value)
    return None


def calling_thread(agent: str | None) -> str | None:
    return os.environ.get(THREAD_VARIABLES.get(agent or "", "")) or None


def possible_agent() -> str | None:
    """Also where a person cannot be told from one. Such a caller has only an agent's rights."""
    inherited = "claude-code" if os.environ.get("CLAUDECODE") else None
    terminal = " ".join(os.environ.get(variable, "") for variable in TERMINAL_VARIABLES).lower()
    sharing = next((editor for editor in _SHARED_TERMINALS if editor in terminal), None)
    return calling_agent() or inherited or sharing


def is_person() -> bool:
    in_a_cycle = any(os.environ.get(variable) for variable in _CYCLE_VARIABLES)
    return _at_terminal() and not in_a_cycle and not possible_agent()
