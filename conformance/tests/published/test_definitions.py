"""What is derived from the publishers' packages means the same as their published files."""

import json
import re
import shutil

import pytest
from plugwire import profiles, spec
from plugwire.profiles.mcp.definitions import REVISIONS
from support import COMPILER, PLUGWIRE, WITH_COMPILER, execute, public_data, succeed

INSTALLED = profiles.installed()

# Each is listed in the profile's page under docs/.
MCP_DIFFERENCES = (
    r"\S+ (notifications/)?tasks/\w+ ",
    r"member-\S+ (tools/call|sampling/createMessage|elicitation/create).reply /result/\w+$",
    r"member-\S+ (prompts/get|resources/read).reply /result/\w+$",
    r".*/requestedSchema/properties/x/",
    r"type-refused .*/content/x$",
    r"type-refused server/discover.reply /result/capabilities/logging/x$",
)


def schemas_alone(folder, copy):
    shutil.copytree(folder, copy)
    kept = ("from", "payload", "payload_optional", "result")
    messages = json.loads((copy / "protocol.json").read_text())["messages"]
    messages = {
        name: {key: each[key] for key in kept if key in each} for name, each in messages.items()
    }
    manifest = {"format": 2, "name": "x", "version": "1.0", "binding": "stdio"}
    (copy / "protocol.json").write_text(json.dumps(manifest | {"messages": messages}))
    return copy


def differences(tmp_path, published, profile):
    succeed(*PLUGWIRE, "import", published, "-o", tmp_path / "imported", env=WITH_COMPILER)
    theirs = schemas_alone(tmp_path / "imported", tmp_path / "theirs")
    ours = schemas_alone(profiles.find(profile).protocol.folder, tmp_path / "ours")
    done = execute(COMPILER, "diff", theirs, ours, "--format", "json", "--ignore-formats")
    assert done.returncode in (0, 1), done.stderr
    findings = json.loads(done.stdout)["findings"]
    return [
        f"{each['rule']} {each['subject']} {each.get('pointer', '')}"
        for each in findings
        if each["kind"] != "note"
    ]


@pytest.mark.full
@pytest.mark.parametrize("revision", REVISIONS)
def test_mcp_means_what_its_schema_says(tmp_path, revision):
    published = public_data(f"mcp/schema/{revision}/schema.json", "the repository of MCP")
    found = differences(tmp_path, published, f"mcp@{revision}")
    allowed = MCP_DIFFERENCES if revision >= "2025-06-18" else ()
    assert [each for each in found if not any(re.match(one, each) for one in allowed)] == []


@pytest.mark.full
def test_lsp_means_what_its_meta_model_says(tmp_path):
    published = public_data("lsp/3.17/metaModel.json", "the repository of LSP")
    model = json.loads(published.read_text())
    proposed = [each["method"] for each in model["requests"] if each.get("proposed")]
    found = differences(tmp_path, published, "lsp")
    assert [each for each in found if each.split()[1] not in proposed] == [
        "type-refused initialize.reply "
        "/result/capabilities/notebookDocumentSync/notebookSelector/0/notebook/pattern"
    ]


@pytest.mark.parametrize("name", profiles.PUBLISHED)
def test_each_rule_has_a_case_a_link_and_one_level(name):
    own = [each for each in INSTALLED if each.name == name]
    if not own:
        pytest.skip(f"needs plugwire[{name}]")
    cases = [case for each in own for case in each.cases()]
    covered = {(id, case.role) for case in cases for id in case.covers}
    assert all(case.summary for case in cases)
    for rule in spec.read_page(f"{name}.md"):
        roles = {*own[0].rule(rule.id).roles} & {case.role for case in cases}
        assert {(rule.id, role) for role in roles} <= covered
        assert set(re.findall(r"MUST|SHOULD", rule.text)) == {rule.level}, rule.id
        assert re.search(r" See https://\S+$", rule.text), rule.id
    assert all(role in own[0].rule(id).roles for id, role in covered if id.startswith(name.upper()))


@pytest.mark.parametrize("name", profiles.PUBLISHED)
def test_without_its_extra_it_says_what_to_install(name):
    hiding = (
        "import importlib.metadata as m, sys; from plugwire import cli\n"
        "def version(name): raise m.PackageNotFoundError(name)\n"
        f"m.version = version; sys.exit(cli.main(['list']) or cli.main(['list', '{name}']))"
    )
    done = execute(PLUGWIRE[0], "-c", hiding)
    assert done.returncode == 2
    assert f"plugwire list {name}" in done.stdout and f"install plugwire[{name}]" in done.stderr
    assert f"'plugwire[{name}] @ git+URL'" in done.stderr


@pytest.mark.full
def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    env = {"XDG_CACHE_HOME": str(tmp_path / "file" / "below")}
    assert "tools-work" in succeed(*PLUGWIRE, "list", "mcp@2025-11-25", env=env)
