"""--against, on scratch repositories."""

import json
import os
import re
import shutil

import pytest
from support import COMPILER, ROOT, execute

from .harness import STRING, gate, message, record, write_protocol

SAVE = message("save", "plugin", record(a=STRING))
PING = message("ping", "both")
PLAIN_GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    who += ["-c", "protocol.file.allow=always"]
    done = execute("git", *who, *arguments, cwd=folder, env=PLAIN_GIT)
    assert done.returncode == 0, done.stderr
    return done.stdout


def commit(folder):
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "-m", "Change")


@pytest.fixture
def repository(tmp_path):
    """It is on a branch that has just left main."""
    folder = tmp_path / "a repository"
    write_protocol(folder / "schemas" / "notes", SAVE | PING)
    git(folder, "init", "--initial-branch=main")
    commit(folder)
    git(folder, "switch", "--create", "change")
    return folder


def test_the_old_side_is_the_merge_base_and_nothing_is_left_behind(repository, tmp_path):
    git(repository, "switch", "main")
    write_protocol(repository / "schemas" / "notes", SAVE | PING | message("later", "plugin"))
    commit(repository)
    git(repository, "switch", "change")
    assert gate("--against=main", "schemas/notes", cwd=repository).report["findings"] == []

    write_protocol(repository / "schemas" / "notes", SAVE)
    status = git(repository, "status", "--porcelain")
    (tmp_path / "scratch").mkdir()
    done = execute(
        *(COMPILER, "diff", "--against=main", ".", "--format=json"),
        cwd=repository / "schemas" / "notes",
        env={"TMPDIR": str(tmp_path / "scratch")},
    )
    (finding,) = json.loads(done.stdout)["findings"]
    assert (finding["subject"], finding["old_file"]) == ("ping", "schemas/notes/protocol.json")
    assert git(repository, "status", "--porcelain") == status
    assert list((tmp_path / "scratch").iterdir()) == []


@pytest.mark.parametrize("operands", [["schemas"], ["schemas/notes/", "schemas/fresh"], ["."]])
def test_a_new_folder_passes_and_a_deleted_one_breaks(repository, operands):
    write_protocol(repository / "schemas" / "fresh", PING, name="fresh")
    outcome = gate("--against=main", *operands, cwd=repository)
    assert (outcome.code, len(outcome.report["sources"])) == (0, 2)
    shutil.rmtree(repository / "schemas" / "notes")
    outcome = gate("--against=main", *operands, cwd=repository)
    assert (outcome.code, outcome.rules) == (1, ["source-removed"])


@pytest.mark.parametrize("reference", ["../../shared/id.json", "https://example.org/id.json"])
def test_files_outside_the_folder_are_old_too(repository, reference):
    shared = repository / "shared" / "id.json"
    shared.parent.mkdir()
    shared.write_text('{"type": "string"}')
    write_protocol(repository / "schemas" / "notes", message("save", "host", {"$ref": reference}))
    commit(repository)
    shared.write_text('{"type": "string", "minLength": 1}')
    flags = ["--against=HEAD", "--ref-root=https://example.org/=shared"]
    assert gate(*flags, "schemas", cwd=repository).rules == ["bound-refused"]
    assert gate(*flags, "shared/id.json", cwd=repository).rules == ["bound-refused"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--against=mian schemas", "git does not know a commit or branch named mian"),
        ("--against=--all schemas", "git does not know a commit or branch named --all"),
        ("--against=main schemas/ntoes", "nor a folder with schemas"),
        ("--against=main ..", "is not in a git working tree"),
    ],
)
def test_a_slip_does_not_pass(repository, arguments, complaint):
    ceiling = {"GIT_CEILING_DIRECTORIES": str(repository.parent.parent)}
    done = execute(COMPILER, "diff", *arguments.split(), cwd=repository, env=ceiling)
    assert done.returncode == 2 and complaint in done.stderr


def test_the_advice_for_a_shallow_clone_works(repository, tmp_path):
    commit(repository)
    git(tmp_path, "clone", "--depth=1", repository.as_uri(), "shallow")
    command = [COMPILER, "diff", "--against=origin/main", "schemas"]
    done = execute(*command, cwd=tmp_path / "shallow")
    assert done.returncode == 2 and "fetch-depth: 0" in done.stderr
    advice = done.stderr.split("`")[1].replace("'", "").split()
    git(tmp_path / "shallow", *advice[1:])
    assert execute(*command, cwd=tmp_path / "shallow").returncode == 0


def test_our_own_schemas_are_gated_against_the_baseline(repository):
    shutil.copytree(ROOT / "schemas", repository / "schemas", dirs_exist_ok=True)
    for folder in ("scripts", "build/bin"):
        (repository / folder).mkdir(parents=True)
    script = shutil.copy(ROOT / "scripts" / "gate", repository / "scripts")
    (repository / "build" / "bin" / "plugwirec").symlink_to(COMPILER)
    baseline = repository / "schemas" / "BASELINE"
    commit(repository)
    git(repository, "tag", "v1")
    baseline.write_text("# The release:\nv1\n")
    assert execute(script).returncode == 0

    command = repository / "schemas" / "codehydra" / "v1" / "command.json"
    command.write_text(command.read_text().replace('"args"', '"arguments"'))
    done = execute(script)
    assert done.returncode == 1 and "/1/args [member-removed]" in done.stdout
    # Both major versions of that profile have the file.
    offered = re.findall(r"^  (\{.*)", done.stdout, re.MULTILINE)
    exceptions = [json.loads(each) | {"reason": "Unused."} for each in offered]
    baseline.with_name("exceptions.json").write_text(json.dumps({"exceptions": exceptions}))
    assert execute(script).returncode == 0


@pytest.mark.parametrize(("target", "below"), [("{}/notes", ""), ("{}", "/notes")])
def test_a_link_is_followed_to_where_it_led_then(repository, target, below):
    link = repository / "current"
    link.symlink_to(target.format("schemas"))
    commit(repository)
    write_protocol(repository / "next" / "notes", SAVE)
    link.unlink()
    link.symlink_to(target.format("next"))
    assert gate("--against=HEAD", f"current{below}", cwd=repository).rules == ["message-removed"]


@pytest.mark.parametrize("source", ["built/notes", "built/notes/schema0.json"])
def test_an_ignored_source_does_not_pass_as_new(repository, source):
    write_protocol(repository / "built" / "notes", SAVE)
    assert gate("--against=main", source, cwd=repository).code == 0
    (repository / ".gitignore").write_text("/built/\n")
    done = execute(COMPILER, "diff", "--against=main", source, cwd=repository)
    assert done.returncode == 2 and f"git ignores {source}," in done.stderr


def against(folder, *operands, **options):
    return execute(COMPILER, "diff", "--against=main", *operands, cwd=folder, **options)


@pytest.fixture
def pinned(repository, tmp_path):
    """main pins the submodule `vendor`, whose own main has since broken both of its sources."""
    origin = tmp_path / "origin"
    write_protocol(origin / "shared", SAVE | PING, name="shared")
    (origin / "id.json").write_text(json.dumps(STRING))
    git(origin, "init", "--initial-branch=main")
    commit(origin)
    git(repository, "switch", "main")
    git(repository, "submodule", "add", origin, "vendor")
    (repository / "user.json").write_text(json.dumps(record(id={"$ref": "vendor/id.json"})))
    commit(repository)
    git(repository, "switch", "--force-create", "change")
    write_protocol(origin / "shared", SAVE, name="shared")
    (origin / "id.json").write_text(json.dumps(STRING | {"minLength": 1}))
    commit(origin)
    return repository


def test_a_submodule_is_compared_with_the_commit_that_the_base_pinned(pinned):
    broken = dict.fromkeys(["vendor/shared", "vendor", "."], "message-removed")
    broken |= dict.fromkeys(["vendor/id.json", "user.json"], "bound-refused")
    assert against(pinned, *broken).returncode == 0
    git(pinned / "vendor", "pull")
    commit(pinned)
    for operand, rule in broken.items():
        assert gate("--against=main", operand, cwd=pinned).rules == [rule], operand
    git(pinned, "rm", "vendor")
    assert gate("--against=main", ".", cwd=pinned).rules == ["source-removed"]


def test_a_submodule_that_is_moved_but_not_checked_out_does_not_pass(pinned, tmp_path):
    git(tmp_path, "clone", pinned, "clone")
    clone = tmp_path / "clone"
    git(clone, "branch", "main", "origin/main")
    assert against(clone, ".").returncode == 0
    git(pinned / "vendor", "pull")
    commit(pinned)
    git(clone, "pull", "--ff-only")
    git(pinned, "submodule", "deinit", "vendor")
    for folder in (clone, pinned):
        for operand in (".", "vendor/shared"):
            done = against(folder, operand)
            assert done.returncode == 2 and "git submodule update" in done.stderr


def test_a_renamed_source_is_compared_with_its_former_self(repository):
    git(repository, "mv", "schemas/notes", "schemas/memos")
    write_protocol(
        repository / "schemas" / "memos", message("save", "plugin", record(b=STRING)) | PING
    )
    assert gate("--against=main", "schemas/memos", cwd=repository).rules == ["member-removed"]


def test_a_file_that_git_is_told_not_to_watch_is_compared(repository):
    git(repository, "update-index", "--assume-unchanged", "schemas/notes/protocol.json")
    write_protocol(repository / "schemas" / "notes", SAVE)
    assert gate("--against=main", "schemas", cwd=repository).rules == ["message-removed"]


def test_what_lies_outside_of_the_history_is_named(repository, tmp_path):
    outside = tmp_path / "outside.json"
    outside.write_text(json.dumps(STRING))
    (repository / "link.json").symlink_to(outside)
    (repository / "user.json").write_text(json.dumps(record(id={"$ref": "link.json"})))
    commit(repository)
    git(repository, "branch", "--force", "main")
    done = against(repository, "link.json")
    assert done.returncode == 2 and "no commit has its old state" in done.stderr
    done = against(repository, "user.json")
    assert done.returncode == 0 and "outside.json is not in any commit" in done.stderr


def test_before_the_first_commit_all_is_new(tmp_path):
    write_protocol(tmp_path / "notes", SAVE)
    git(tmp_path, "init", "--initial-branch=main")
    done = execute(COMPILER, "diff", "--against=HEAD", ".", cwd=tmp_path)
    assert done.returncode == 0 and "notes: new" in done.stdout and "compatible" not in done.stdout


@pytest.mark.parametrize("operand", [".", "schemas/notes"])
def test_what_a_sparse_checkout_leaves_out_is_not_judged(repository, operand):
    git(repository, "sparse-checkout", "set", "elsewhere")
    done = against(repository, operand)
    assert (done.returncode, done.stdout) == (0, "") and "not judged" in done.stderr
    git(repository, "sparse-checkout", "disable")
    write_protocol(repository / "schemas" / "notes", SAVE)
    commit(repository)
    git(repository, "sparse-checkout", "set", "elsewhere")
    done = against(repository, operand)
    assert done.returncode == 2 and "has changed, but is not checked out" in done.stderr


def test_a_folder_of_plain_schemas_is_compared(repository):
    (repository / "plain").mkdir()
    for name in "abc":
        (repository / "plain" / f"{name}.json").write_text(json.dumps(record(**{name: STRING})))
    commit(repository)
    (repository / "plain" / "a.json").write_text(json.dumps(record({"a": STRING})))
    (repository / "plain" / "b.json").unlink()
    outcome = gate("--against=HEAD", "plain", cwd=repository)
    assert outcome.rules == ["member-required", "source-removed"]


def test_without_git_there_is_no_verdict(repository, tmp_path):
    done = against(repository, "schemas", env={"PATH": str(tmp_path)})
    assert done.returncode == 3 and "needs git" in done.stderr
