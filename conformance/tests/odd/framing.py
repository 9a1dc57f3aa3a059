"""Each function reads what the testee writes to a stream, and yields it framed in another way."""

from itertools import pairwise

from spelling import read, widen, write

CONTINUATION, TEXT, BINARY, PING, PONG = 0, 1, 2, 9, 10


def pieces(data, dice, most=4):
    """Some may be empty, and some end inside a character."""
    cuts = sorted(dice.randint(0, len(data)) for _ in range(dice.randrange(most)))
    return [data[start:end] for start, end in pairwise([0, *cuts, len(data)])]


def _exactly(source, size):
    if len(data := source.read(size)) < size:
        raise EOFError
    return data


def _head(source):
    lines = []
    while (line := source.readline()) != b"\r\n":
        if not line:
            raise EOFError
        lines.append(line.rstrip())
    return lines


def _masked(data, key):
    stream = (key * (len(data) // 4 + 1))[: len(data)]
    mixed = int.from_bytes(data, "big") ^ int.from_bytes(stream, "big")
    return mixed.to_bytes(len(data), "big")


def _frame(opcode, data, dialect, is_last=True):
    key = dialect.dice.randbytes(4) if dialect.role == "plugin" else b""
    code, width = (len(data), 0) if len(data) < 126 else (126, 2) if len(data) < 65536 else (127, 8)
    head = bytes([is_last << 7 | opcode, bool(key) << 7 | code])
    size = len(data).to_bytes(width, "big") if width else b""
    return head + size + key + (_masked(data, key) if key else data)


def _fragments(opcode, data, dialect):
    parts = pieces(data, dialect.dice)
    for at, part in enumerate(parts):
        if dialect.dice.random() < 0.3:
            yield _frame(dialect.dice.choice((PING, PONG)), b"odd", dialect)
        yield _frame(CONTINUATION if at else opcode, part, dialect, at == len(parts) - 1)


def websocket(source, dialect):
    kind, message = TEXT, b""
    while True:
        first, second = _exactly(source, 2)
        size = second & 127
        if size >= 126:
            size = int.from_bytes(_exactly(source, 2 if size == 126 else 8), "big")
        key = _exactly(source, 4 if second & 128 else 0)
        data = _masked(_exactly(source, size), key) if key else _exactly(source, size)
        if (opcode := first & 15) > BINARY:
            yield _frame(opcode, data, dialect)
            continue
        kind, message = opcode or kind, message + data
        if first & 128:
            for each in dialect.messages(message) if kind == TEXT else [message]:
                yield b"".join(_fragments(kind, each, dialect))
            message = b""


def _chunked_body(source):
    body = b""
    while size := int(source.readline().partition(b";")[0] or b"0", 16):
        body += _exactly(source, size + 2)[:-2]
    _head(source)
    return body


def http(source, dialect):
    dice = dialect.dice
    while True:
        start, *lines = _head(source)
        fields = [
            (name.lower(), value.strip()) for name, value in (x.split(b":", 1) for x in lines)
        ]
        named, body = dict(fields), None
        if b"transfer-encoding" in named:
            body = _chunked_body(source)
        elif b"content-length" in named:
            body = _exactly(source, int(named[b"content-length"]))
        fields = [
            each for each in fields if each[0] not in (b"content-length", b"transfer-encoding")
        ]
        fields.append((b"x-odd", b"wait=1, close"))
        if body and dice.random() < 0.5:
            fields.append((b"transfer-encoding", b"Chunked"))
            chunks = filter(None, pieces(dialect.body(body), dice))
            body = (
                b"".join(b"%X;odd\r\n%s\r\n" % (len(each), each) for each in chunks) + b"0\r\n\r\n"
            )
        elif body is not None:
            body = dialect.body(body)
            fields.append((b"content-length", b"%d" % len(body)))
        if start.startswith(b"HTTP/1.1 2") and dice.random() < 0.3:
            yield b"HTTP/1.1 103 Early Hints\r\n\r\n"
        dice.shuffle(fields)
        spelt = [name.upper() + dice.choice((b":", b":  ")) + value for name, value in fields]
        yield b"\r\n".join([start, *spelt, b"", body or b""])
        if b"upgrade" in named:
            yield from websocket(source, dialect)


def content_length(source, dialect):
    while True:
        named = dict(line.lower().split(b":", 1) for line in _head(source))
        for body in dialect.messages(_exactly(source, int(named[b"content-length"]))):
            fields = [b"Content-Length: %d" % len(body)]
            fields.append(b"Content-Type: application/vscode-jsonrpc; charset=utf-8")
            dialect.dice.shuffle(fields)
            yield b"\r\n".join([*fields, b"", body])


def driver_lines(source, dice, on_line):
    for line in source:
        if message := read(line):
            on_line(message)
            widen(message)
            line = write(message, dice, blanks=("", " ")) + b"\r\n"
        yield line + b'{"event":"odd_news"}\n' * (dice.random() < 0.2)
