"""The cases take any call that shows a file."""

import pytest
from mutants import mutant_of
from support import judge
from wormhole_support import EXTENSION

SHOW = "await vscode.window.showTextDocument(vscode.Uri.file(file), { selection });"
OTHER_WAYS_TO_OPEN = [
    'await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(file), { selection });',
    "await vscode.commands.executeCommand("
    '"vscode.open", vscode.Uri.file(file).with({ fragment: `L${line}` }));',
    "const document = await vscode.workspace.openTextDocument(file);"
    "const editor = await vscode.window.showTextDocument(document, vscode.ViewColumn.One);"
    "const { range } = document.lineAt(line - 1);"
    "editor.selection = new vscode.Selection(range.start, range.end);"
    "editor.revealRange(range, vscode.TextEditorRevealType.InCenter);",
]


@pytest.mark.parametrize("statement", OTHER_WAYS_TO_OPEN, ids=["options", "fragment", "selection"])
def test_any_call_that_shows_the_file_passes(tmp_path, statement):
    variant = mutant_of(EXTENSION, tmp_path, SHOW, statement)
    arguments = ["--strict", "-k", "WH-OPEN-LINE", "--vscode", variant]
    verdict = judge(tmp_path, *arguments, profile="wormhole")
    assert verdict.code == 0, verdict.output
    assert any(
        '"line":42}' in line["text"] and '"opened"' in line["text"]
        for line in verdict.report["cases"][0]["transcript"]
    )
