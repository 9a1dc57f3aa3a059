"""Many peers and many messages, and the cost of large ones. With -s each test prints its figures
for docs/reference/limits.md."""

import json

import pytest
from load_rigs import MIB, OPTIMISED, RIGS, Agent, Codehydra, Hivesync, Roo, Wormhole
from support import execute

ROUNDS = 10


def tags(peer, first, count):
    """No two messages of a run have the same."""
    return [f"{peer.name}.{number}" for number in range(first, first + count)]


def hivesync_round(rig, first, count):
    for peer in rig.peers:
        pings = (f'{{"type":"ping","request_id":"{tag}"}}' for tag in tags(peer, first, count))
        peer.write(b"".join(peer.frame(each.encode()) for each in pings))
    for peer in rig.peers:
        for tag in tags(peer, first, count):
            assert peer.receive() == b'{"type":"pong","request_id":"%s"}' % tag.encode()


def in_groups(peers, size=20):
    """Lines that the test has not read yet count as the host's memory, so it keeps them few."""
    return (peers[start : start + size] for start in range(0, len(peers), size))


def assert_answers(rig, expected, read):
    answers = (rig.host.next_line() for _ in expected)
    assert {each["id"]: read(each) for each in answers} == {tag: tag for tag in expected}


def codehydra_round(rig, first, count):
    line = '{"id":"%s","action":"send_command","workspace":"/%s","command":"%s"}\n'
    for group in in_groups(rig.peers):
        sent = [(tag, peer.name, tag) for peer in group for tag in tags(peer, first, count)]
        rig.host.write("".join(line % each for each in sent))
        for peer in group:
            acks = []
            for number, tag in enumerate(map(str.encode, tags(peer, first, count)), first):
                assert peer.receive() == b'42%d["command",{"command":"%s"}]' % (number, tag)
                acks.append(peer.frame(b'43%d[{"success":true,"data":"%s"}]' % (number, tag)))
            peer.write(b"".join(reversed(acks)))
        assert_answers(rig, [each[0] for each in sent], lambda each: each["result"]["data"])


def wormhole_round(rig, first, count):
    """Each peer publishes to the next one's project."""
    body = b'{"target":"editor","message":{"jsonrpc":"2.0","method":"%s"}}'
    for peer, other in zip(rig.peers, rig.peers[1:] + rig.peers[:1], strict=True):
        path = f"/project/messages/{other.name}"
        messages = (body % tag.encode() for tag in tags(other, first, count))
        peer.write(b"".join(peer.request(path, each) for each in messages))
        assert [peer.receive()[0] for _ in range(count)] == [200] * count
        other.write(rig.poll(other))
        batch = json.loads(other.receive()[1])
        assert [each["method"] for each in batch] == tags(other, first, count)


def agent_round(rig, first, count):
    line = '{"id":"%s","action":"call","plugin":"%s","method":"isRunning","params":%s}\n'
    reply = b'{"jsonrpc":"2.0","id":%d,"result":{"running":true,"tag":"%s"}}'
    for group in in_groups(rig.peers):
        sent = [(tag, peer.name) for peer in group for tag in tags(peer, first, count)]
        rig.host.write("".join(line % (*each, f'{{"workspace":"/{each[0]}"}}') for each in sent))
        for peer in group:
            replies = []
            for tag in tags(peer, first, count):
                call = peer.receive()
                assert call["params"] == {"workspace": "/" + tag}
                replies.append(peer.frame(reply % (call["id"], tag.encode())))
            peer.write(b"".join(reversed(replies)))
        assert_answers(rig, [each[0] for each in sent], lambda each: each["result"]["tag"])


def roo_round(rig, first, count):
    """Each analysis goes to every extension, and one in ten of those has a finding."""
    finding = {"errorCode": "E", "severity": "info", "confidenceScore": 1}
    for start in range(first, first + count, 10):
        numbers = range(start, start + 10)
        targets = ({"targetType": "generic_text", "content": str(each)} for each in numbers)
        actions = [rig.host.begin("analyze", target=target) for target in targets]
        for place, peer in enumerate(rig.peers):
            replies = []
            for number in numbers:
                call = peer.receive()
                assert call["params"]["analysisTarget"]["content"] == str(number)
                result = b"null"
                if (place + number) % 10 == 0:
                    found = {"extensionId": peer.name, "description": f"{peer.name}.{number}"}
                    result = json.dumps([finding | found]).encode()
                replies.append(b'{"jsonrpc":"2.0","id":%d,"result":%s}' % (call["id"], result))
            peer.write(b"".join(map(peer.frame, replies)))
        for number, action in zip(numbers, actions, strict=True):
            answer = rig.host.expect(id=action)
            assert [each["outcome"] for each in answer["detectors"]] == ["ok"] * len(rig.peers)
            assert sorted(each["error"]["description"] for each in answer["findings"]) == sorted(
                f"{peer.name}.{number}" for peer in rig.peers[-number % 10 :: 10]
            )
        rig.host.forget_lines()


EXCHANGES = {
    Codehydra: codehydra_round,
    Hivesync: hivesync_round,
    Wormhole: wormhole_round,
    Agent: agent_round,
    Roo: roo_round,
}


@pytest.mark.parametrize("kind", EXCHANGES)
@pytest.mark.parametrize(
    ("peers", "per_round"), [(20, 10), pytest.param(1000, 50, marks=pytest.mark.full)]
)
def test_no_message_is_lost_or_misrouted_and_memory_is_flat(kind, peers, per_round, tmp_path):
    """An exchange is two messages: one to the host, and one from it."""
    with kind(tmp_path, program=OPTIMISED, peers=peers) as rig:
        for _ in range(peers):
            peer = rig.join()
            if kind is Wormhole:
                peer.write(rig.poll(peer))
                assert peer.receive() == (200, b"[]")
        rig.host.forget_lines()
        connected, levels = rig.memory(), []
        for number in range(ROUNDS):
            EXCHANGES[kind](rig, number * per_round, per_round)
            levels.append(rig.memory())
        assert all(rig.ask(peer) == "answered" for peer in rig.peers[:3])
        print(
            f"\n{kind.__name__}: {peers} peers, {2 * peers * per_round * ROUNDS} messages; MiB",
            *(f"{each / MIB:.1f}" for each in (connected, levels[1], levels[-1])),
        )
        # In the long run that is less than the least allocation for each exchange.
        assert levels[-1] - levels[1] < 2 * MIB


def members(count):
    return b"{%s}" % b",".join(b'"member-%06d":0' % number for number in range(count))


def counting(folder):
    """Counts a program's instructions. Unlike its time, they do not depend on other work."""
    return [
        "valgrind",
        "-q",
        "--tool=cachegrind",
        "--cache-sim=no",
        f"--cachegrind-out-file={folder}/count.%p",
    ]


def instructions(folder, pid="*"):
    (counts,) = folder.glob(f"count.{pid}")
    total = int(counts.read_text().rpartition("summary:")[2])
    counts.unlink()
    return total


def assert_in_proportion(name, cost):
    """`cost` gives instructions and peak memory for a scale. At 0 they are those of starting.

    Ten times the input may take up to 12.7 times the work, since names and items are sorted.
    Memory comes in steps, since tables and buffers double.
    """
    rows = zip(cost(0), cost(1), cost(10), strict=True)
    work, memory = ((large - base) / (small - base) for base, small, large in rows)
    print(f"\n{name}: instructions x{work:.1f}, memory x{memory:.1f}")
    assert work < 13 and memory < 20


# With the unit for counting, which is slow, and that for memory, which must stand out from noise.
SHAPES = {
    "size": (lambda size: b'"%s"' % (b"x" * size), 1_000_000, 1_000_000),
    "members": (members, 5_000, 50_000),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", RIGS)
@pytest.mark.full
def test_a_hosts_cost_grows_in_proportion(kind, shape, tmp_path):
    def serve(value, *under):
        options = {"program": [*under, OPTIMISED], "peers": 1}
        with kind(tmp_path, "--max-message", 16 * MIB, **options) as rig:
            assert rig.ask(rig.join(), value) == "answered"
            return rig.process.pid, rig.memory("VmHWM")

    def cost(scale):
        make, counted, weighed = SHAPES[shape]
        pid, _ = serve(make(scale * counted), *counting(tmp_path))
        return instructions(tmp_path, pid), serve(make(scale * weighed))[1]

    assert_in_proportion(f"{kind.__name__} {shape}", cost)


@pytest.mark.parametrize("item", ["%d", '"text %d"', '{"a":[%d],"b":1}'])
@pytest.mark.full
def test_unique_items_cost_in_proportion(item, tmp_path):
    """No profile has that keyword, so the validator is reached through plugwirec."""
    (tmp_path / "schema.json").write_text('{"uniqueItems":true}')

    def validate(*under):
        command = [OPTIMISED.with_name("plugwirec"), "validate", "schema.json", "a.json"]
        done = execute(*under, *command, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stderr

    def cost(scale):
        numbers = range(100_000, 100_000 + scale * 50_000)
        (tmp_path / "a.json").write_text(f"[{','.join(item % each for each in numbers)}]")
        validate(*counting(tmp_path))
        # A child's peak starts from its parent's, and `time` is a smaller parent than we are.
        return instructions(tmp_path), int(validate("/usr/bin/time", "-f", "%M").split()[-1])

    assert_in_proportion(f"uniqueItems {item}", cost)
