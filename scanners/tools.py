"""What a tool call did. Agents name their tools and arguments much alike."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import Any

from buffer.records import Foreign
from scanners.files import parse
from scanners.machine import path_of
from scanners.records import Action

_PATH_ARGUMENTS = (
    *("file_path", "filePath", "path", "target_file", "targetFile", "absolute_path"),
    *("notebook_path", "relativeWorkspacePath", "TargetFile", "AbsolutePath", "filepath"),
)
_OTHER_PATH_ARGUMENTS = (
    *("paths", "file_paths", "filePaths", "dir_path", "target_directory", "target_directories"),
    *("targetDirectory", "targetDirectories", "SearchPath", "SearchDirectory", "DirectoryPath"),
    *("include", "uri", "file", "filename", "dirPath", "directory_path", "folder"),
)
_FOLDER_ARGUMENTS = ("workdir", "cwd", "Cwd", "working_directory", "directory", "dir_path")
_COMMAND_ARGUMENTS = ("command", "cmd", "CommandLine")
_ASKING = (
    "askuserquestion askuser askquestion question requestuserinput askfollowupquestion".split()
)
_SAYING = {  # tools that show the person a text, and the arguments that hold it
    "exitplanmode": ("plan",),
    "createplan": ("overview", "plan"),
    "exitspecmode": ("plan",),
    "submitandexit": ("summary",),
    "notifyuser": ("Message",),
    "artifacts": ("title", "content", "new_str"),
}
_OPTION = ("label", "description")
_NOT_ANSWERS = ("questionId", "preview", "markdown")
_ANSWERED = re.compile(r'"="(.*?)(?:"(?=, "|\. You can now|\.?\Z| user notes| selected)|\Z)', re.S)
_RUNS = re.compile(r"bash|shell|terminal|command|exec")
_CHANGES = re.compile(
    r"edit|write|replace|patch|^create$|create_?(?:new_)?file|delete_?(?:file|path)"
)
_READS = re.compile(r"read|view")
# Codex can call its tools from a script.
_SCRIPTED = re.compile(r"""\b(?:cmd|command)"?:\s*(["'`])((?:\\.|(?!\1)[^\\])*+)""", re.DOTALL)
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


def action(name: str, arguments: Any, call: str | None = None) -> Action:
    """`arguments` are an object, that as JSON, or the text of a patch. `call` is its id."""
    done = _action(name.lower(), arguments)
    done.id = call if isinstance(call, str) else None
    return done


def answers_in(result: Any) -> str:
    """What the person answered, in the result of a call that `asks`."""
    given = (parse(result) or result) if isinstance(result, str) else result
    if isinstance(given, dict):
        answers = [*_texts(given.get("answers")), *_texts(given.get("annotations"))]
    else:
        answers = _ANSWERED.findall(str(given))
    return "\n".join(answers)


def _texts(answer: object) -> Iterator[str]:
    if isinstance(answer, str):
        yield answer
    elif isinstance(answer, dict):
        yield from _texts([value for name, value in answer.items() if name not in _NOT_ANSWERS])
    elif isinstance(answer, list):
        yield from (text for each in answer for text in _texts(each) if text)


def _questions(given: Foreign) -> str:
    lines = []
    for asked in _listed(given.get("questions") or given):
        if isinstance(asked, dict):
            lines.append(_first(asked, ("question", "prompt", "message", "title")))
            for option in _listed(asked.get("options") or []):
                told = [option.get(n) for n in _OPTION] if isinstance(option, dict) else [option]
                lines.append("- " + ": ".join(_texts(told)))
    return "\n".join(_texts(lines))


def _action(name: str, arguments: Any) -> Action:
    given = (parse(arguments) or {"input": arguments}) if isinstance(arguments, str) else arguments
    if not isinstance(given, dict):
        return Action()
    if (plain := name.replace("_", "")) in _ASKING:
        return Action(said=_questions(given), asks=True)
    if plain in _SAYING and (said := "\n\n".join(_texts([given.get(n) for n in _SAYING[plain]]))):
        return Action(said=said)
    cwd = next(iter(_paths(given, _FOLDER_ARGUMENTS)), None)
    command = command_text(_first(given, _COMMAND_ARGUMENTS))
    if "patch" in name or _RUNS.search(name):
        texts = (each for value in given.values() for each in _listed(value))
        if patched := [path for text in texts for path in _patched(text)]:
            before = (command or "").partition("*** Begin Patch")[0]
            return Action(changed=patched, cwd=cwd, keys=before or _keys(given))
    touched = _paths(given, _PATH_ARGUMENTS + _OTHER_PATH_ARGUMENTS)
    if _RUNS.search(name) or name == "write_stdin":
        return Action(command=command, cwd=cwd, keys=_keys(given), touched=touched)
    paths = _paths(given, _PATH_ARGUMENTS)[:1] + _several(given)
    done = Action(cwd=cwd, keys=command, touched=touched + paths)  # any tool may run a command
    if _CHANGES.search(name) and command != "view":
        done.changed = paths
    elif _READS.search(name) or command == "view":
        done.read = paths
    return done


def paths_at(references: Any) -> list[str]:
    """The paths in an editor's references to files, each a URI or something that holds one."""
    found = (each.get("uri") or each for each in _listed(references) if isinstance(each, dict))
    texts = (
        uri.get("external") or uri.get("path") if isinstance(uri, dict) else uri for uri in found
    )
    return [path for text in texts if isinstance(text, str) and (path := path_of(text))]


def command_text(command: Any) -> str | None:
    """A line, or a list of words such as `bash -lc LINE`."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else None
    is_shell = len(command) == 3 and command[1] in ("-c", "-lc")
    return str(command[2]) if is_shell else shlex.join(map(str, command))


def _paths(given: Foreign, names: tuple[str, ...]) -> list[str]:
    texts = (
        each
        for name in names
        if name in given
        for each in _listed(given[name])
        if isinstance(each, str)
    )
    return [path for text in texts if (path := path_of(text.strip('"')))]


def _several(given: Foreign) -> list[str]:
    """Of a call that lists its files, each with options of its own."""
    listed = _listed(given.get("files") or given.get("operations"))
    named = (each if isinstance(each, dict) else {"path": each} for each in listed)
    return [path for each in named for path in _paths(each, ("path",))]


def _keys(given: Foreign) -> str | None:
    """What was typed into a running shell, or given to one by a script."""
    if isinstance(typed := _first(given, ("chars", "Input")), str):
        return typed
    found = _SCRIPTED.findall(script) if isinstance(script := given.get("input"), str) else []
    return "\n".join(parse(f'"{text}"') or text for _, text in found) or None


def _first(given: Foreign, names: tuple[str, ...]) -> Any:
    return next((given[name] for name in names if given.get(name)), None)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _patched(text: object) -> list[str]:
    return _PATCHED.findall(text) if isinstance(text, str) and "*** Begin Patch" in text else []
