"""Every agent that Engram can wire, as data. Hooks read this too, so it imports nothing.

A path starts with `~` or a name from `paths.py`. Of several files, the first that exists is used,
or else the last.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    Files = str | list[str]

    class Mcp(TypedDict, total=False):
        file: Files
        key: str  # of its servers
        extra: dict[str, str]  # more fields of the entry
        env: dict[str, str]
        at_first: dict[str, bool | str]  # fields that are then the person's to change
        shape: str  # of the entry, if not the usual one

    class Hooks(TypedDict, total=False):
        file: Files
        events: dict[str, str]  # the agent's names for `start`, `prompt`, `tool` and `failure`
        tools: str  # a pattern for those that run commands or touch files
        shape: str  # of an entry
        reply: str  # its form
        timeout: int  # in the agent's own unit
        version: int | str  # of the file
        named: str  # in the commands, where two agents run the same ones

    class Instruction(TypedDict, total=False):
        block: Files  # gets a marked block
        file: str  # or it has a file of its own, which may need a `head`
        head: str
        listed: Files  # or it is listed under a `key` of these settings
        key: list[str]

    class Allow(TypedDict, total=False):
        file: Files
        key: list[str]  # without it, rules are lines
        rule: str  # for a command
        tool: str
        value: bool | str  # with it, rules are keys
        if_present: bool  # rules never start a list
        denials: dict[str, Files]  # the person's own rules, by their reader in `denials.py`

    class Agent(TypedDict, total=False):
        title: str
        folders: list[str]  # it is installed if one of these exists
        mcp: Mcp
        hooks: Hooks
        plugin: str  # the file of a script that calls the hooks
        instruction: Instruction
        skills: str  # the folder that gets a link to the skill
        allow: Allow
        # Settings that turn a part off: the part, the setting, its value then (or a text in its
        # list), and its file if that is not the MCP entry's.
        switches: list[tuple[str, str, bool | str, *tuple[str, ...]]]
        note: str  # what the person still has to do


_BEFORE_WORK = {"start": "SessionStart", "prompt": "UserPromptSubmit"}
_CLAUDE_HOOKS: Hooks = {
    "events": _BEFORE_WORK | {"tool": "PostToolUse", "failure": "PostToolUseFailure"},
    "tools": "Bash|Read|Edit|MultiEdit|Write|NotebookEdit",
    "shape": "nested",
    "reply": "nested",
    "timeout": 5,
}
_CLAUDE_RULES: Allow = {
    "key": ["permissions", "allow"],
    "rule": "Bash({command} *)",
    "tool": "mcp__engram__{tool}",
}
_WORKSPACE: Mcp = {"extra": {"type": "stdio"}, "env": {"ENGRAM_WORKSPACE": "${workspaceFolder}"}}
_GEMINI_EVENTS = {"start": "SessionStart", "prompt": "BeforeAgent", "tool": "AfterTool"}
_GEMINI_TOOLS = "^(run_shell_command|read_file|write_file|replace|edit)$"
# The lowest priority, so that any rule of the person's own outranks it.
_GEMINI_RULE = '[[rule]]\ndecision = "allow"\npriority = 0\n'
_OPENCODE = ["{config}/opencode/opencode.jsonc", "{config}/opencode/opencode.json"]
_ANTIGRAVITY = "~/.gemini/config/mcp_config.json"
_COPILOT_HOOKS: Hooks = {
    "events": _BEFORE_WORK | {"tool": "PostToolUse"},
    "shape": "flat",
    "reply": "copilot",
    "timeout": 5,
    "named": "vscode",
}
_FOR_ALL_FILES = '---\napplyTo: "**"\n---\n'
_EXTENSIONS = [f"{{apps}}/{each}/User/globalStorage" for each in ("Code", "Cursor", "Windsurf")]
_CLINE = ["{cline_data}", *(f"{each}/saoudrizwan.claude-dev" for each in _EXTENSIONS)]
_ROO = [f"{each}/rooveterinaryinc.roo-cline" for each in _EXTENSIONS]

AGENTS: dict[str, Agent] = {
    "claude-code": {
        "title": "Claude Code",
        "folders": ["{claude}"],
        "mcp": {"file": "{claude_state}", "key": "mcpServers", "extra": {"type": "stdio"}},
        "hooks": _CLAUDE_HOOKS | {"file": "{claude}/settings.json"},
        "instruction": {"block": "{claude}/CLAUDE.md"},
        "skills": "{claude}/skills",
        "allow": _CLAUDE_RULES
        | {"file": "{claude}/settings.json", "denials": {"lists": "{claude}/settings.json"}},
        "switches": [
            ("hooks", "disableAllHooks", True, "{claude}/settings.json"),
            ("mcp", "deniedMcpServers", "engram", "{claude}/settings.json"),
        ],
    },
    "codex": {
        "title": "Codex",
        "folders": ["{codex}"],
        "mcp": {"file": "{codex}/config.toml", "key": "mcp_servers"},
        "hooks": _CLAUDE_HOOKS
        | {
            "file": "{codex}/hooks.json",
            "events": _BEFORE_WORK | {"tool": "PostToolUse"},
            "tools": "Bash|apply_patch",
        },
        "instruction": {"block": ["{codex}/AGENTS.override.md", "{codex}/AGENTS.md"]},
        "skills": "~/.agents/skills",
        "allow": {
            "file": "{codex}/rules/engram.rules",
            "rule": 'prefix_rule(pattern={words}, decision="allow")',
            "denials": {"codex": ["{codex}/rules/*.rules", "{codex}/config.toml"]},
        },
        "switches": [("hooks", "features.hooks", False), ("hooks", "features.codex_hooks", False)],
        "note": "Codex skips new hooks until you trust them: run /hooks in it.",
    },
    "cursor": {
        "title": "Cursor",
        "folders": ["~/.cursor"],
        "mcp": _WORKSPACE | {"file": "~/.cursor/mcp.json", "key": "mcpServers"},
        "hooks": {
            "file": "~/.cursor/hooks.json",
            "events": {
                "start": "sessionStart",
                "prompt": "beforeSubmitPrompt",
                "tool": "postToolUse",
            },
            "shape": "bare",
            "reply": "cursor",
            "timeout": 5,
            "version": 1,
        },
        "skills": "~/.agents/skills",
        # Starting this list would replace, and lock, the one in Cursor's settings screen.
        "allow": {
            "file": "~/.cursor/permissions.json",
            "key": ["terminalAllowlist"],
            "rule": "{command}",
            "if_present": True,
            "denials": {"unranked lists": "~/.cursor/cli-config.json"},
        },
    },
    "gemini-cli": {
        "title": "Gemini CLI",
        "folders": ["{gemini}"],
        "mcp": {"file": "{gemini}/settings.json", "key": "mcpServers"},
        "hooks": _CLAUDE_HOOKS
        | {
            "file": "{gemini}/settings.json",
            "events": _GEMINI_EVENTS,
            "tools": _GEMINI_TOOLS,
            "timeout": 5000,
        },
        "instruction": {"block": "{gemini}/GEMINI.md"},
        "skills": "~/.agents/skills",
        "allow": {
            "file": "{gemini}/policies/engram.toml",
            "rule": _GEMINI_RULE + 'toolName = "run_shell_command"\ncommandPrefix = "{command}"',
            "tool": _GEMINI_RULE + 'mcpName = "engram"\ntoolName = "{tool}"',
            "denials": {"gemini": "{gemini}/policies/*.toml", "lists": "{gemini}/settings.json"},
        },
        "switches": [
            ("mcp", "mcp.excluded", "engram"),
            ("mcp", "engram.enabled", False, "{gemini}/mcp-server-enablement.json"),
            ("hooks", "hooksConfig.enabled", False),
            # This list goes by the command, so a hook with a new path would be on again.
            ("start hook", "hooksConfig.disabled", " hook gemini-cli start "),
            ("prompt hook", "hooksConfig.disabled", " hook gemini-cli prompt "),
            ("tool hook", "hooksConfig.disabled", " hook gemini-cli tool "),
        ],
        "note": "Gemini CLI starts MCP servers only in folders that you have trusted.",
    },
    "vscode": {
        "title": "VS Code",
        "folders": ["{apps}/Code/User"],
        "mcp": {"file": "{apps}/Code/User/mcp.json", "key": "servers", "extra": {"type": "stdio"}},
        "hooks": _COPILOT_HOOKS | {"file": "~/.copilot/hooks/engram.json"},
        "instruction": {
            "file": "~/.copilot/instructions/engram.instructions.md",
            "head": _FOR_ALL_FILES,
        },
        "skills": "~/.copilot/skills",
        "allow": {
            "file": "{apps}/Code/User/settings.json",
            "key": ["chat.tools.terminal.autoApprove"],
            "rule": "{command}",
            "value": True,
            "denials": {"vscode": "{apps}/Code/User/settings.json"},
        },
    },
    "copilot-cli": {
        "title": "Copilot CLI",
        "folders": ["{copilot}/session-state"],  # wiring VS Code makes the folder above
        "mcp": {
            "file": "{copilot}/mcp-config.json",
            "key": "mcpServers",
            "extra": {"type": "stdio"},
        },
        "hooks": _COPILOT_HOOKS | {"file": "{copilot}/hooks/engram.json"},
        "instruction": {
            "file": "{copilot}/instructions/engram.instructions.md",
            "head": _FOR_ALL_FILES,
        },
        "skills": "{copilot}/skills",
    },
    "claude-desktop": {
        "title": "Claude Desktop",
        "folders": ["{apps}/Claude"],
        "mcp": {"file": "{apps}/Claude/claude_desktop_config.json", "key": "mcpServers"},
    },
    "opencode": {
        "title": "OpenCode",
        "folders": ["{config}/opencode"],
        "mcp": {"file": _OPENCODE, "key": "mcp", "shape": "opencode"},
        "plugin": "{config}/opencode/plugins/engram.js",
        # A new AGENTS.md would hide the CLAUDE.md that OpenCode falls back on.
        "instruction": {"listed": _OPENCODE, "key": ["instructions"]},
        "skills": "{config}/opencode/skills",
        "allow": {
            "file": _OPENCODE,
            "key": ["permission", "bash"],
            "rule": "{command} *",
            "value": "allow",
            "denials": {"opencode": ["{config}/opencode/config.json", *reversed(_OPENCODE)]},
        },
        "note": "OpenCode downloads its plugin library once, so be online when you next start it.",
    },
    "windsurf": {
        "title": "Windsurf",
        "folders": ["~/.codeium/windsurf"],
        "mcp": {"file": "~/.codeium/windsurf/mcp_config.json", "key": "mcpServers"},
        "instruction": {"block": "~/.codeium/windsurf/memories/global_rules.md"},
        "skills": "~/.codeium/windsurf/skills",
        "allow": {
            "file": "{apps}/Windsurf/User/settings.json",
            "key": ["windsurf.cascadeCommandsAllowList"],
            "rule": "{command}",
            "denials": {"windsurf": "{apps}/Windsurf/User/settings.json"},
        },
    },
    "antigravity": {
        "title": "Antigravity",
        "folders": ["~/.gemini/antigravity", "~/.gemini/antigravity-cli", "~/.gemini/config"],
        "mcp": {
            "file": [_ANTIGRAVITY, "~/.gemini/antigravity/mcp_config.json", _ANTIGRAVITY],
            "key": "mcpServers",
        },
        "instruction": {"block": "~/.gemini/GEMINI.md"},
        "skills": "~/.gemini/config/skills",
        "allow": {
            "file": "~/.gemini/antigravity-cli/settings.json",
            "key": ["permissions", "allow"],
            "rule": "command({command})",
            "denials": {"unranked lists": "~/.gemini/antigravity-cli/settings.json"},
        },
    },
    "kiro": {
        "title": "Kiro",
        "folders": ["~/.kiro"],
        "mcp": {"file": "~/.kiro/settings/mcp.json", "key": "mcpServers"},
        "hooks": _CLAUDE_HOOKS
        | {
            "file": "~/.kiro/hooks/engram.json",
            "events": _BEFORE_WORK,
            "shape": "kiro",
            "reply": "text",
            "version": "v1",
        },
        "instruction": {"file": "~/.kiro/steering/engram.md"},
        "skills": "~/.kiro/skills",
    },
    "qwen-code": {
        "title": "Qwen Code",
        "folders": ["~/.qwen"],
        "mcp": {"file": "~/.qwen/settings.json", "key": "mcpServers"},
        "hooks": _CLAUDE_HOOKS
        | {"file": "~/.qwen/settings.json", "tools": _GEMINI_TOOLS, "timeout": 5000},
        "instruction": {"block": "~/.qwen/QWEN.md"},
        "skills": "~/.qwen/skills",
        "allow": _CLAUDE_RULES
        | {"file": "~/.qwen/settings.json", "denials": {"lists": "~/.qwen/settings.json"}},
        "switches": [("mcp", "mcp.excluded", "engram"), ("hooks", "disableAllHooks", True)],
    },
    "cline": {
        "title": "Cline",
        "folders": _CLINE,
        "mcp": {
            "file": [f"{each}/settings/cline_mcp_settings.json" for each in (*_CLINE, _CLINE[0])],
            "key": "mcpServers",
        },
        "skills": "{cline}/skills",
    },
    "roo": {
        "title": "Roo Code",
        "folders": _ROO,
        "mcp": {
            "file": [f"{each}/settings/mcp_settings.json" for each in (*_ROO, _ROO[0])],
            "key": "mcpServers",
        },
        "skills": "~/.roo/skills",
    },
    "kilo": {
        "title": "Kilo",
        "folders": ["{config}/kilo"],
        "mcp": {
            "file": ["{config}/kilo/kilo.jsonc", "{config}/kilo/kilo.json"],
            "key": "mcp",
            "shape": "opencode",
        },
        "skills": "~/.kilo/skills",
    },
    "zed": {
        "title": "Zed",
        "folders": ["{config}/zed"],
        "mcp": {"file": "{config}/zed/settings.json", "key": "context_servers"},
        "skills": "~/.agents/skills",
    },
    "goose": {
        "title": "Goose",
        "folders": ["{goose}"],
        "mcp": {
            "file": "{goose}/config.yaml",
            "key": "extensions",
            "shape": "goose",
            "extra": {"type": "stdio"},
            "at_first": {"enabled": True, "description": "The memory that your tools share"},
        },
        "skills": "{goose}/skills",
    },
    "continue": {
        "title": "Continue",
        "folders": ["{continue}"],
        "mcp": {"file": "{continue}/mcpServers/engram.json", "key": "mcpServers"},
        "skills": "{continue}/skills",
    },
    "droid": {
        "title": "Droid",
        "folders": ["~/.factory"],
        "mcp": {"file": "~/.factory/mcp.json", "key": "mcpServers", "extra": {"type": "stdio"}},
        "skills": "~/.factory/skills",
    },
    "amp": {
        "title": "Amp",
        "folders": ["{config}/amp"],
        "mcp": {
            "file": ["{config}/amp/settings.jsonc", "{config}/amp/settings.json"],
            "key": "amp.mcpServers",
        },
        "skills": "{config}/agents/skills",
    },
    "kimi-code": {
        "title": "Kimi Code",
        "folders": ["{kimi}"],
        "mcp": {"file": "{kimi}/mcp.json", "key": "mcpServers"},
        "skills": "{kimi}/skills",
    },
}

_OTHER_NAMES = {
    "claude": "claude-code",
    "gemini": "gemini-cli",
    "qwen": "qwen-code",
    "vs-code": "vscode",
    "copilot": "vscode",
    "roo-code": "roo",
    "kilo-code": "kilo",
    "factory": "droid",
    "kimi": "kimi-code",
}


def agent_named(typed: str) -> str | None:
    name = "-".join(typed.lower().replace("_", " ").split())
    return name if name in AGENTS else _OTHER_NAMES.get(name)
