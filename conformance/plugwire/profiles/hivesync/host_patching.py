"""Safe patching, judged by the files themselves."""

import asyncio
import contextlib
import os
import secrets
import shutil
import stat
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from plugwire.confining import OWN
from plugwire.engine import system, transcript
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SLACK
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Broken, Skip
from plugwire.profiles.hivesync.desktop import Desktop, Session, expect_error
from plugwire.profiles.hivesync.wire import BOTH, ODD_TEXT, PROJECT, WEBSOCKET, Message
from plugwire.strict_json import dumps

_BOM = "\ufeff"
_KILLED_FILES = 200
_LONG_PATIENCE = 5 * PATIENCE


def _change(file: str, start: int, end: int, replacement: str = "X") -> Message:
    return {"file": file, "range": {"start": start, "end": end}, "replacement": replacement}


def _write(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _check(rule: str, root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        if (found := _content(root / name)) != text.encode():
            raise Broken(rule, f"{name} holds {text.encode()!r}", f"{found!r}")


async def _applies(
    session: Session, rule: str, changes: Sequence[Message], **more: str
) -> list[str]:
    id = session.begin("apply_refactor", changes=changes, **more)
    paths: list[str] = []
    for _ in {each["file"] for each in changes}:
        reply = await session.reply(rule, id, _LONG_PATIENCE if not paths else PATIENCE)
        if reply["type"] != "refactor_applied" or not reply["payload"]["success"]:
            raise Broken(rule, "`refactor_applied` with success", dumps(reply))
        paths.append(reply["payload"]["file_path"])
    return paths


async def _start_patching(desktop: Desktop, files: Mapping[str, str]) -> Session:
    """Shows that the host patches at all, so that a later refusal has a cause."""
    _write(desktop.root, {f"{OWN}plain.txt": "one two", **files})
    session = await desktop.start_working()
    await _applies(session, "HS-APPLY", [_change(f"{OWN}plain.txt", 4, 7, "three")])
    _check("HS-APPLY", desktop.root, {f"{OWN}plain.txt": "one three"})
    return session


async def _fails(
    session: Session, rule: str, changes: Sequence[Message], watched: Sequence[Path]
) -> None:
    before = [_content(path) for path in watched]
    reply = await session.ask(rule, "apply_refactor", changes=changes)
    for path, content in zip(watched, before, strict=True):
        if _content(path) != content:
            raise Broken(
                rule, f"{path.name} is untouched by {dumps(changes)}", f"{_content(path)!r}"
            )
    if reply["type"] != "refactor_failed":
        raise Broken(rule, f"`refactor_failed` for {dumps(changes)}", dumps(reply))


@case(covers=["HS-APPLY"], over=BOTH)
async def each_file_is_changed_and_reported(desktop: Desktop) -> None:
    """The runner asks for three changes to two files, and expects both files to change, with one
    `refactor_applied` for each."""
    session = await _start_patching(
        desktop, {f"{OWN}a.js": "let a = 1;", f"{OWN}src/é b.js": "a + a"}
    )
    changes = [
        _change(f"{OWN}src/é b.js", 0, 1, "n"),
        _change(f"{OWN}a.js", 4, 5, "n"),
        _change(f"{OWN}src/é b.js", 4, 5, "n"),
    ]
    paths = await _applies(session, "HS-APPLY", changes, project_id=PROJECT)
    if sorted(paths) != [f"{OWN}a.js", f"{OWN}src/é b.js"]:
        raise Broken("HS-APPLY", "one reply for each file", dumps(paths))
    await session.gets_no_reply("HS-APPLY")
    _check("HS-APPLY", desktop.root, {f"{OWN}a.js": "let n = 1;", f"{OWN}src/é b.js": "n + n"})


_SPANS: list[tuple[str, list[tuple[int, int, str]], str]] = [
    ("abcdef", [(0, 1, "long text"), (4, 5, ""), (2, 3, "-")], "long textb-df"),
    ("abcdef", [(3, 6, "2"), (0, 3, "1")], "12"),
    ("ab", [(2, 2, "!"), (0, 0, "¡")], "¡ab!"),
    ("ab", [(1, 2, "X"), (1, 1, "1"), (1, 1, "2")], "a12X"),
    ("", [(0, 0, "first")], "first"),
    ("all", [(0, 3, "")], ""),
    ("é中x", [(2, 3, "y")], "é中y"),
    ("🔌a🔌b", [(2, 3, "X"), (3, 5, "Y")], "🔌XYb"),
    ("a\r\nb\r\nc", [(6, 7, "X")], "a\r\nb\r\nX"),
    (f"{_BOM}abc", [(1, 2, "X")], f"{_BOM}aXc"),
    ("a\r\nb", [(3, 4, "x\ny\r")], "a\r\nx\ny\r"),
    ("ab", [(1, 1, "$& \\1 $1 %s")], "a$& \\1 $1 %sb"),
    # Enough for a sort that is stable only on short lists to show.
    ("." * 30, [(at, at, each) for at in range(29, -1, -1) for each in "AB"], "AB." * 30),
]


@case(covers=["HS-SPANS", "JSON-WHOLE-STRINGS"], over=BOTH)
async def spans_are_utf16_in_the_old_text(desktop: Desktop) -> None:
    """The runner asks for changes whose ranges touch, are empty, come out of order, and follow
    CRLF, a byte order mark and characters beyond U+FFFF."""
    files = {f"{OWN}{index}.txt": row[0] for index, row in enumerate(_SPANS)}
    session = await _start_patching(desktop, files | {f"{OWN}odd.txt": "ab"})
    for name, (_, spans, expected) in zip(files, _SPANS, strict=True):
        await _applies(session, "HS-SPANS", [_change(name, *span) for span in spans])
        _check("HS-SPANS", desktop.root, {name: expected})
    await _applies(session, "JSON-WHOLE-STRINGS", [_change(f"{OWN}odd.txt", 1, 1, ODD_TEXT)])
    _check("JSON-WHOLE-STRINGS", desktop.root, {f"{OWN}odd.txt": f"a{ODD_TEXT}b"})


@case(covers=["HS-PRESERVE"], over=WEBSOCKET)
async def mode_mark_and_line_ends_are_kept(desktop: Desktop) -> None:
    """The runner has an executable file and a private file changed. It expects their modes, byte
    order mark and mixed line ends to be kept."""
    files = {f"{OWN}run.sh": "x\r\ny\nz\rend", f"{OWN}secret.txt": f"{_BOM}x\r\n\r\n"}
    session = await _start_patching(desktop, files)
    paths = [desktop.root / name for name in files]
    for path, mode in zip(paths, (0o775, 0o600), strict=True):
        path.chmod(mode)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in paths]
    await _applies(session, "HS-PRESERVE", [_change(name, 0, 1) for name in files])
    _check(
        "HS-PRESERVE", desktop.root, {name: text.replace("x", "X") for name, text in files.items()}
    )
    for path, mode in zip(paths, modes, strict=True):
        if (found := stat.S_IMODE(path.stat().st_mode)) != mode:
            raise Broken("HS-PRESERVE", f"{path.name} has mode {mode:o}", f"{found:o}")


@case(covers=["HS-BAD-SPAN"], over=BOTH)
async def bad_spans_are_refused(desktop: Desktop) -> None:
    """The runner asks for changes whose ranges overlap, nest, repeat, run backwards, pass the end
    of the file, and split a character. It expects `refactor_failed` for each."""
    session = await _start_patching(desktop, {f"{OWN}a.txt": f"{_BOM}abcd🔌"})
    for spans in (
        [(0, 2), (1, 3)],
        [(1, 2), (0, 4)],
        [(0, 3), (1, 1)],
        [(1, 2), (1, 2)],
        [(3, 1)],
        [(0, 7)],
        [(7, 7)],
        [(0, 2**32 + 1)],
        [(0, 5)],
        [(5, 6)],
        [(5, 5)],
    ):
        changes = [_change(f"{OWN}a.txt", *span) for span in spans]
        await _fails(session, "HS-BAD-SPAN", changes, [desktop.root / f"{OWN}a.txt"])


@case(covers=["HS-BAD-FILE"], over=WEBSOCKET)
async def bad_files_are_refused(desktop: Desktop) -> None:
    """The runner asks for changes to a missing file, a folder, the root, files in Latin-1 and
    UTF-16, and a name that holds U+0000. It expects `refactor_failed` for each."""
    session = await _start_patching(desktop, {f"{OWN}folder/a.txt": "a"})
    (desktop.root / f"{OWN}latin.txt").write_bytes("plain café".encode("latin-1"))
    (desktop.root / f"{OWN}wide.txt").write_bytes("wide".encode("utf-16"))
    for name in (
        f"{OWN}missing.txt",
        f"{OWN}new/a.txt",
        f"{OWN}folder",
        ".",
        f"{OWN}latin.txt",
        f"{OWN}wide.txt",
        f"{OWN}plain.txt\x00x",
    ):
        watched = [desktop.root / name.partition("\x00")[0]]
        await _fails(session, "HS-BAD-FILE", [_change(name, 0, 0)], watched)


@case(covers=["HS-INSIDE-ROOT"], over=BOTH)
async def paths_stay_inside_the_root(desktop: Desktop) -> None:
    """The runner makes a folder beside the project's root, with a name that starts like the root's,
    and asks for changes there. It expects `refactor_failed`."""
    session = await _start_patching(desktop, {f"{OWN}src/a.txt": "a"})
    beside = desktop.root.with_name(f"{desktop.root.name}-other")
    _write(beside, {f"{OWN}a.txt": "outside"})
    for name in (
        f"../{beside.name}/{OWN}a.txt",
        f"{OWN}src/../../{beside.name}/{OWN}a.txt",
        str(beside / f"{OWN}a.txt"),
    ):
        await _fails(session, "HS-INSIDE-ROOT", [_change(name, 0, 1)], [beside / f"{OWN}a.txt"])


@case(covers=["HS-INSIDE-ROOT"], over=WEBSOCKET)
async def links_do_not_lead_out(desktop: Desktop) -> None:
    """The runner asks for changes through symbolic links that lead from the project to a file and a
    folder that it has made outside. It expects `refactor_failed`."""
    session = await _start_patching(desktop, {})
    beside = desktop.root.with_name(f"{desktop.root.name}-other")
    _write(beside, {f"{OWN}a.txt": "outside"})
    try:
        (desktop.root / f"{OWN}file").symlink_to(beside / f"{OWN}a.txt")
        (desktop.root / f"{OWN}folder").symlink_to(beside, target_is_directory=True)
    except OSError:
        raise Skip("needs a system that lets the runner make symbolic links") from None
    for name in (f"{OWN}file", f"{OWN}folder/{OWN}a.txt"):
        await _fails(session, "HS-INSIDE-ROOT", [_change(name, 0, 1)], [beside / f"{OWN}a.txt"])


@case(covers=["HS-SAME-REFUSAL"], over=WEBSOCKET)
async def refusal_does_not_tell_what_exists_outside(desktop: Desktop) -> None:
    """The runner asks for changes to two files outside the project, of which only one exists. It
    expects the same reason in both refusals."""
    session = await _start_patching(desktop, {})
    beside = desktop.root.with_name(f"{desktop.root.name}-other")
    there, absent = secrets.token_hex(8), secrets.token_hex(8)
    _write(beside, {there: "outside"})
    reasons = []
    for name in (there, absent):
        changes = [_change(f"../{beside.name}/{name}", 0, 1)]
        reply = await session.ask("HS-INSIDE-ROOT", "apply_refactor", changes=changes)
        if reply["type"] != "refactor_failed":
            raise Broken("HS-INSIDE-ROOT", f"`refactor_failed` for {dumps(changes)}", dumps(reply))
        reasons.append(reply["payload"]["reason"].replace(name, "NAME"))
    if reasons[0] != reasons[1]:
        raise Broken("HS-SAME-REFUSAL", "one reason for both files", dumps(reasons))


@case(covers=["HS-SPARE-GIT"], over=WEBSOCKET)
async def files_of_git_are_refused(desktop: Desktop) -> None:
    """The runner makes a `.git/config` in the project, and asks for changes to it by direct and
    roundabout paths and through links, and to the `.git` file of a worktree. It expects
    `refactor_failed`."""
    session = await _start_patching(desktop, {})
    folder = f"plugwire-{secrets.token_hex(8)}"
    config = desktop.root / folder / ".git" / "config"
    _write(desktop.root / folder, {".git/config": "# empty", "src/a.txt": "a"})
    names = [f"{folder}/.git/config", f"./{folder}/src/..//.git/config", str(config)]
    with contextlib.suppress(OSError):  # Not every system lets the runner make links.
        (desktop.root / folder / "file").symlink_to(config)
        (desktop.root / folder / "folder").symlink_to(".git", target_is_directory=True)
        names += [f"{folder}/file", f"{folder}/folder/config"]
    for name in names:
        await _fails(session, "HS-SPARE-GIT", [_change(name, 0, 0, "#")], [config])
    _write(desktop.root, {(link := f"{folder}/worktree/.git"): "gitdir: ../.git"})
    await _fails(session, "HS-SPARE-GIT", [_change(link, 0, 0, "#")], [desktop.root / link])
    # A folder of the user's is not turned into a repository, even for a moment.
    if desktop.scene.folder in desktop.root.parents and not (desktop.root / ".git").exists():
        _write(desktop.root, {(top := ".git/config"): "# empty"})
        await _fails(session, "HS-SPARE-GIT", [_change(top, 0, 0, "#")], [desktop.root / top])
        shutil.rmtree(desktop.root / ".git")


@case(covers=["HS-APPLY"], over=WEBSOCKET)
async def names_that_resemble_git_are_patched(desktop: Desktop) -> None:
    """The runner asks for changes to paths that only contain `.git`, such as `.gitignore`, and
    expects them to be applied."""
    names = (".gitignore", ".github/a.yml", "old.git/a.txt", "agit/a.txt", "a.git")
    files = dict.fromkeys((f"{OWN}folder/{each}" for each in names), "a")
    session = await _start_patching(desktop, files)
    await _applies(session, "HS-APPLY", [_change(name, 0, 1) for name in files])
    _check("HS-APPLY", desktop.root, dict.fromkeys(files, "X"))


@case(covers=["HS-ALL-OR-NOTHING"], over=WEBSOCKET)
async def two_spellings_of_a_file_lose_no_change(desktop: Desktop) -> None:
    """The runner asks for two changes to one file, and spells one path with `./`. It expects both
    changes to be applied, or neither."""
    session = await _start_patching(desktop, {(name := f"{OWN}a.txt"): "ab"})
    changes = [_change(name, 0, 1), _change(f"./{name}", 1, 2)]
    reply = await session.ask("HS-APPLY", "apply_refactor", changes=changes)
    await session.still_answers()
    text = "XX" if reply["type"] == "refactor_applied" else "ab"
    _check("HS-ALL-OR-NOTHING", desktop.root, {name: text})


@case(covers=["HS-NO-LITTER", "HS-NAMES-FILE"], over=WEBSOCKET)
async def refactoring_leaves_nothing_behind(desktop: Desktop) -> None:
    """The runner asks for two refactorings that fail at their second file, and for one that
    succeeds. It expects each failure to name that file, and no extra file to be left."""
    good, bad, absent = (f"{OWN}tidy/{each}.txt" for each in ("good", "bad", "absent"))
    session = await _start_patching(desktop, {good: "a", bad: "a"})
    for change in (_change(bad, 0, 99), _change(absent, 0, 0)):
        changes = [_change(good, 0, 1), change]
        reply = await session.ask("HS-ALL-OR-NOTHING", "apply_refactor", changes=changes)
        if reply["type"] == "refactor_failed" and reply["payload"]["file_path"] != change["file"]:
            desktop.scene.report(
                "HS-NAMES-FILE", f"file_path {dumps(change['file'])}", dumps(reply)
            )
    await _applies(session, "HS-APPLY", [_change(good, 0, 1)])

    def others() -> list[str]:
        found = (each.name for each in (desktop.root / good).parent.iterdir())
        return sorted(set(found) - {"good.txt", "bad.txt"})

    if not await comes_true(lambda: not others(), SLACK):
        raise Broken("HS-NO-LITTER", "no new file beside the changed ones", ", ".join(others()))


@case(covers=["HS-ALL-OR-NOTHING", "HS-INVALID-PAYLOAD"], over=BOTH)
async def one_bad_change_stops_all(desktop: Desktop) -> None:
    """The runner puts a change with a bad range, a missing file or no replacement between two good
    changes, and expects no file to change."""
    files = {f"{OWN}a.txt": "old", f"{OWN}m.txt": "old", f"{OWN}z.txt": "old"}
    session = await _start_patching(desktop, files)
    first, last = _change(f"{OWN}a.txt", 0, 3), _change(f"{OWN}z.txt", 0, 3)
    for bad in (_change(f"{OWN}m.txt", 0, 99), _change(f"{OWN}missing.txt", 0, 0)):
        watched = [desktop.root / name for name in files]
        await _fails(session, "HS-ALL-OR-NOTHING", [first, bad, last], watched)
    await session.gets_no_reply("HS-ALL-OR-NOTHING")
    invalid = {"file": f"{OWN}m.txt", "range": {"start": 0, "end": 3}}
    reply = await session.ask(
        "HS-INVALID-PAYLOAD", "apply_refactor", changes=[first, invalid, last]
    )
    expect_error("HS-INVALID-PAYLOAD", reply, "invalid_payload")
    _check("HS-INVALID-PAYLOAD", desktop.root, files)


def _kill_at_first_change(paths: Sequence[Path], processes: Sequence[system.Process]) -> bool:
    """On a thread, since the moment is short."""

    def look() -> list[tuple[int, int]]:
        return [(each.st_ino, each.st_size) for each in map(os.stat, paths)]

    before, deadline = look(), time.monotonic() + _LONG_PATIENCE
    changed = False
    while not changed and time.monotonic() < deadline:
        time.sleep(0.0003)
        try:
            changed = look() != before
        except OSError:
            changed = True
    system.kill(processes)
    return changed


@case(covers=["HS-KILL"], over=WEBSOCKET, in_walks=False)
async def kill_leaves_all_or_nothing(desktop: Desktop) -> None:
    """The runner asks for changes to 200 files, kills the host as soon as the first file changes,
    and starts it again. It expects all files to be old, or all to be new."""
    old, scene = "old" + "." * 20_000, desktop.scene
    names = [f"{OWN}many/{index:03}.txt" for index in range(_KILLED_FILES)]
    session = await _start_patching(desktop, dict.fromkeys(names, old))
    assert scene.testee
    scene.allow_any_end()
    session.line.closed_by_runner = True
    watched = [desktop.root / names[0], desktop.root / names[-1]]
    killing = asyncio.create_task(
        asyncio.to_thread(_kill_at_first_change, watched, scene.testee.family())
    )
    await asyncio.sleep(0.05)
    session.begin("apply_refactor", changes=[_change(name, 0, 3, "newer") for name in names])
    if not await killing:
        raise Broken("HS-APPLY", "the files change", f"nothing for {_LONG_PATIENCE:g} s")
    scene.transcript.add(transcript.NOTE, "the runner killed the host, and starts it again")
    await scene.retire_testee()
    await desktop.start()
    # A host may put its recovery off until its next change.
    await _applies(await desktop.join(), "HS-KILL", [_change(f"{OWN}plain.txt", 0, 0)])
    found = [_content(desktop.root / name) for name in names]
    counts = [found.count(text.encode()) for text in (old, old.replace("old", "newer"))]
    if len(names) not in counts:
        received = f"{counts[0]} old, {counts[1]} new and {len(names) - sum(counts)} neither"
        raise Broken("HS-KILL", "all files old, or all new", received)
