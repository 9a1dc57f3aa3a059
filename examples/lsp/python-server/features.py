"""The answers to requests about one document."""

from document import Document, Json

LEGEND = {"tokenTypes": ["variable", "class"], "tokenModifiers": ["declaration"]}


def symbols(document: Document, uri: str, as_tree: bool) -> list[Json]:
    found = []
    for group in document.groups():
        whole, name = document.range(*group.span()), document.range(*group.span(1))
        flat = {"location": {"uri": uri, "range": whole}}
        place = {"range": whole, "selectionRange": name} if as_tree else flat
        found.append({"name": group[1], "kind": 3, **place})
    return found


def folds(document: Document) -> list[Json]:
    ranges = (document.range(*each.span()) for each in document.groups())
    return [{"startLine": each["start"]["line"], "endLine": each["end"]["line"]} for each in ranges]


def completions(document: Document, position: Json) -> list[Json]:
    word = document.word_at(position)
    typed = document.range(*word.span()) if word else {"start": position, "end": position}
    names = sorted({each[0] for each in document.words()})
    return [{"label": each, "textEdit": {"range": typed, "newText": each}} for each in names]


def renaming(document: Document, params: Json) -> Json:
    uses = document.uses(params["position"])
    edits = [{"range": each, "newText": str(params["newName"])} for each in uses]
    return {"changes": {params["textDocument"]["uri"]: edits}}


def tokens(document: Document) -> list[int]:
    data, line, column = [], 0, 0
    for word in document.words():
        start, end = document.position(word.start()), document.position(word.end())
        down, length = start["line"] - line, end["character"] - start["character"]
        data += [down, start["character"] - (0 if down else column), length]
        data += [int(word[0].istitle()), 0]
        line, column = start["line"], start["character"]
    return data
