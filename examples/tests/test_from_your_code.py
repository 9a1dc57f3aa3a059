"""docs/tutorial/from-your-code.md, as it is written."""

import re
import shutil

import manual
import pytest
from support import ROOT, free_port

PAGE = manual.page("tutorial/from-your-code.md")
SECTIONS = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", PAGE, re.M | re.S))
EXTENSION = ROOT / "examples" / "bookmarks" / "extension"


def copy_of(product, tmp_path):
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    return shutil.copytree(product, tmp_path / product.name)


@pytest.mark.full
def test_the_program_on_pydantic(tmp_path):
    manual.follow(
        SECTIONS["A program on pydantic"], copy_of(ROOT / "examples" / "speller", tmp_path)
    )


@pytest.mark.full
def test_the_extension_on_zod(tmp_path):
    folder, port = copy_of(EXTENSION, tmp_path), str(free_port())
    settings = folder / "plugwire.toml"
    assert manual.blocks(PAGE, "toml") == [settings.read_text()]
    settings.write_text(settings.read_text().replace("4477", port))
    manual.follow(SECTIONS["An extension on zod"].replace("4477", port), folder)


def test_a_misspelt_message_of_a_command_is_caught(tmp_path):
    folder = copy_of(EXTENSION, tmp_path)
    assert manual.shell("plugwire import", folder).returncode == 0
    manual.follow(SECTIONS["A misspelt message"], folder)
