"""The C side as `cmake --install`, CPack and FetchContent deliver it."""

import os
import re
import shutil

import manual
import pytest
from support import ROOT, execute, judge, succeed

BUILD = ROOT / "build"
EXAMPLES = ROOT / "examples" / "c"
SHOUT = """/shout '{"title":"milk"}'"""
SHOUTED = '{"title":"milk","urgent":true}\n'
MANUAL = (ROOT / "docs/guides/install.md").read_text()


@pytest.fixture
def prefix(tmp_path):
    """Moved after it was installed, as an unpacked archive is."""
    succeed("cmake", "--install", BUILD, "--prefix", tmp_path / "elsewhere")
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    return (tmp_path / "elsewhere").rename(tmp_path / "prefix")


def build(project):
    return f"cmake -S {project} -B out -G Ninja >log; cmake --build out >>log || cat log"


def test_a_project_generates_a_codec_and_follows_its_schema(tmp_path, prefix, outside):
    assert outside(f"{build('notes-codec')}; out{SHOUT}", CMAKE_PREFIX_PATH=prefix) == SHOUTED
    schema = tmp_path / "notes-codec" / "note.json"
    schema.write_text(schema.read_text().replace('"minLength": 1', '"minLength": 5'))
    assert 'at "/title"' in outside(f"cmake --build out; out{SHOUT}", code=1)


def test_a_project_embeds_a_machine_that_passes_its_suite(tmp_path, prefix, outside):
    outside(build("own-loop"), CMAKE_PREFIX_PATH=prefix)
    verdict = judge(tmp_path, "--strict", "--quick", "--", tmp_path / "out/detector", profile="roo")
    assert verdict.code == 0, verdict.output
    # It has no driver, and --quick leaves out some of the walks, each of which checks the second.
    assert verdict.report["requirements"]["unchecked"] == ["VER-LOWER-MINOR", "RUN-ALIVE"]


def test_the_manuals_host_and_plugin_talk_to_each_other(tmp_path, prefix, outside):
    page = manual.page("guides/embedding.md")
    programs = [(EXAMPLES / "embedding" / name).read_text() for name in ("host.c", "plugin.c")]
    assert manual.blocks(page, "c") == programs
    assert all(each.count("\n") < 100 for each in programs)
    (script,) = manual.blocks(page, "sh")
    shown = outside(script.replace("examples/c/", ""), CMAKE_PREFIX_PATH=prefix)
    assert shown.endswith('\n{"hello":"world"}\n')


def test_pkg_config_serves_the_manuals_commands_and_a_shared_library(tmp_path, prefix, outside):
    (script,) = re.findall(r"```sh\n([^`]*pkg-config[^`]*)```", MANUAL)
    (folder,) = prefix.glob("lib*/**/pkgconfig")
    headers = (prefix / "include/plugwire").glob("*.h")
    (tmp_path / "all.c").write_text(
        "".join(f"#include <plugwire/{each.name}>\n" for each in headers)
    )
    modules = "plugwire-loop plugwire-cjson plugwire-fuzz"
    shown = outside(
        f"cp notes-codec/* own-loop/*.c .\n{script}\n.{SHOUT}\n"
        f"c++ -x c++ -fsyntax-only all.c $(pkg-config --cflags {modules})\n"
        f"cc embedding/host.c $(pkg-config --cflags --libs {modules})\n"
        f"cc -shared -fPIC -Wl,-z,defs detector.c $(pkg-config --cflags --libs {modules})",
        PKG_CONFIG_PATH=folder,
    )
    assert shown == SHOUTED


def check_programs(prefix, outside):
    """They find the files that were installed with them."""
    schemas, bin = prefix / "share/plugwire/schemas", prefix / "bin"
    validate = f"{bin}/plugwirec validate {schemas}/codehydra/v1 --from host -"
    outside(f"""echo '["command",{{}}]' | {validate}""", code=1)
    shutil.copytree(
        ROOT / "examples/roo/regex-linter", prefix.parent / "linter", dirs_exist_ok=True
    )
    (prefix.parent / "a.js").write_text("// TODO\nconsole.log(1);\n")
    analyze = f"cd {prefix.parent}; {bin}/plugwire-server roo --extensions linter --analyze a.js"
    assert "a.js:" in outside(analyze, code=1, XDG_DATA_HOME=prefix.parent / "data")


def test_the_programs_work_and_have_man_pages(prefix, outside):
    check_programs(prefix, outside)
    pages = {each.stem: each.read_text() for each in (prefix / "share/man/man1").iterdir()}
    assert pages.keys() == {"plugwirec", "plugwire-server", "plugwire-client"}
    assert "PROFILE hivesync@1" in pages["plugwire-server"] and r"\-\-against" in pages["plugwirec"]
    texts = (each for each in prefix.rglob("*") if each.suffix in (".cmake", ".pc", ".h"))
    assert not [each for each in texts if str(ROOT) in each.read_text()]


@pytest.mark.full
def test_cpack_makes_an_archive_and_a_debian_package(tmp_path, outside):
    succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    outside("mkdir archive; tar -xzf plugwire-*.tar.gz -C archive --strip-components 1")
    outside("dpkg-deb -x plugwire_*.deb package")
    assert re.search("libuv1.*libwebsockets", outside("dpkg-deb -f plugwire_*.deb Depends"))
    for prefix in (tmp_path / "archive", tmp_path / "package/usr"):
        check_programs(prefix, outside)
        script = f"rm -rf out; {build('notes-codec')}; out{SHOUT}"
        assert outside(script, CMAKE_PREFIX_PATH=prefix) == SHOUTED


@pytest.mark.full
def test_fetch_content_needs_neither_libuv_nor_libwebsockets(tmp_path, repository, outside):
    (fetching,) = re.findall(r"```cmake\n([^`]*FetchContent[^`]*)```", MANUAL)
    project = shutil.copytree(EXAMPLES / "notes-codec", tmp_path / "project") / "CMakeLists.txt"
    fetching = fetching.replace("URL_OF_THIS_REPOSITORY", repository.as_uri())
    project.write_text(re.sub(r"find_package.*", fetching, project.read_text()))
    assert outside(f"{build('project')}; out{SHOUT}", PKG_CONFIG_LIBDIR=os.devnull) == SHOUTED


def test_a_plain_build_leaves_out_what_it_lacks_the_libraries_for(tmp_path):
    without = {"PKG_CONFIG_LIBDIR": os.devnull}
    assert "libuv" in succeed("cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja", env=without)
    targets = succeed("ninja", "-C", tmp_path, "-t", "targets", "all")
    assert "bin/plugwirec:" in targets and "plugwire-server" not in targets
    assert execute("cmake", "-DPLUGWIRE_PROGRAMS=ON", tmp_path, env=without).returncode == 1
