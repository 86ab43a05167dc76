"""What a tool call did, from a hook's payload. Agents name its parts much alike."""

from __future__ import annotations

import os

from buffer import wire
from buffer.api.reminders import AfterTool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Foreign

_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "absolute_path", "target_file")
_PATCH_FIELDS = ("command", "patchText", "input")
_PATCHED = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")
_RESULT_FIELDS = ("error", "tool_response", "tool_output", "tool_result")
_OUTPUT_FIELDS = ("llmContent", "text_result_for_llm", "output", "stdout", "stderr")
_EXIT_FIELDS = ("exit", "exitCode", "exit_code")
_EXIT_LINES = ("Exit code ", "Exit Code: ")  # Claude Code's first line; one of Gemini CLI's last
_COPILOTS_EXIT = " completed with exit code "  # in its last line
_END_OF_OUTPUT = 6000
_LONGEST_COMMAND = 2000
_MOST_FILES = 20


def tool_call(payload: Foreign, *, failed: bool) -> AfterTool | None:
    """None if it neither ran a command nor touched a file."""
    given = payload.get("tool_input")
    if not isinstance(given, dict) or payload.get("is_interrupt"):
        return None
    searched_or_read = filter(os.path.isfile, _texts(given, ("path",)))
    if files := _patched(given) or [*_texts(given, _PATH_FIELDS), *searched_or_read]:
        return AfterTool(files=files[:_MOST_FILES])
    if not isinstance(command := given.get("command"), str):
        return None
    result = _result(payload)
    output = "\n".join(_texts(result, _OUTPUT_FIELDS))
    if len(output) > 2 * _END_OF_OUTPUT:
        output = f"{output[:_END_OF_OUTPUT]}\n{output[-_END_OF_OUTPUT:]}"
    code = _exit_code(result, output)
    return AfterTool(
        command=command[:_LONGEST_COMMAND], output=output, exit=code, failed=failed or bool(code)
    )


def _result(payload: Foreign) -> Foreign:
    result = next(filter(None, map(payload.get, _RESULT_FIELDS)), None)
    if isinstance(result, str) and "tool_output" in payload and result.startswith("{"):
        try:
            result = wire.loads(result.encode(errors="replace"))  # Cursor sends JSON as text
        except ValueError:
            pass
    return result if isinstance(result, dict) else {"output": result}


def _exit_code(result: Foreign, output: str) -> int | None:
    """Codex gives none."""
    lines = output.split("\n")
    told = [str(result.get(name)) for name in _EXIT_FIELDS]
    told += [line[10:] for line in (lines[0], *lines[-4:]) if line.startswith(_EXIT_LINES)]
    told.append(lines[-1].partition(_COPILOTS_EXIT)[2].removesuffix(">"))
    return next((int(each) for each in told if each.strip().isdecimal() and len(each) < 5), None)


def _patched(given: Foreign) -> list[str]:
    patches = (each for each in _texts(given, _PATCH_FIELDS) if "*** Begin Patch" in each)
    lines = (line for patch in patches for line in patch.splitlines())
    return [line.partition(": ")[2] for line in lines if line.startswith(_PATCHED)]


def _texts(fields: Foreign, names: tuple[str, ...]) -> list[str]:
    return [value for value in map(fields.get, names) if value and isinstance(value, str)]
