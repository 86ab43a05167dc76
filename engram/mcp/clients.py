"""Which agent an MCP client is, from the name that it gives."""

from __future__ import annotations

_AGENT_OF_PREFIX = {
    "claude-code": "claude-code",
    "claude-ai": "claude-desktop",
    "codex": "codex",
    "cursor": "cursor",
    "gemini-cli": "gemini-cli",
    "visual studio code": "copilot",
    "opencode": "opencode",
    "windsurf": "windsurf",
    "antigravity": "antigravity",
    "kiro": "kiro",
    "q-dev-cli": "kiro",
    "qwen": "qwen-code",
    "cline": "cline",
    "@cline/": "cline",
    "roo code": "roo",
    "roo-": "roo",
    "kilo": "kilo",
    "zed": "zed",
    "goose": "goose",
    "continue": "continue",
    "factory-cli": "droid",
    "amp-mcp": "amp",
    "kimi": "kimi-code",
}


def agent_of(client_name: str) -> str:
    name = client_name.strip()
    known = (agent for prefix, agent in _AGENT_OF_PREFIX.items() if name.lower().startswith(prefix))
    return next(known, name[:100])
