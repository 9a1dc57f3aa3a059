"""The sizes of commands and of metadata, from just below and from just above."""

import json

import pytest
from load_rigs import MIB, OPTIMISED, Codehydra


def test_the_size_of_one_command(tmp_path):
    def send(size):
        """32 bytes are kept for what precedes the payload."""
        command = "x" * (size - 32 - len('["command",{"command":""}]'))
        return rig.host.begin("send_command", workspace=f"/{peer.name}", command=command)

    with Codehydra(tmp_path, program=OPTIMISED) as rig:
        peer = rig.join()
        assert "size limit" in rig.host.expect(id=send(16 * MIB + 1))["error"]
        send(16 * MIB)
        assert 16 * MIB - 32 < len(peer.receive()) <= 16 * MIB
        assert rig.ask(peer) == "answered"


class Codehydra2(Codehydra):
    profile = "codehydra@2"

    def join(self):
        peer = super().join()
        assert peer.receive().startswith(b'42["config"')
        return peer

    def store(self, peer, key, size):
        """The error, if there is one."""
        call = ["api:workspace:setMetadata", {"key": key, "value": "x" * size}]
        self.tell(peer, b"420" + json.dumps(call).encode())
        return json.loads(peer.receive()[3:])[0].get("error")

    def fill(self):
        """A workspace with nearly 1 MiB. Each entry also costs some bytes of the host's own."""
        peer = self.join()
        assert [self.store(peer, key, MIB // 2 - 100) for key in "ab"] == [None, None]
        return peer


def test_the_metadata_of_one_workspace(tmp_path):
    with Codehydra2(tmp_path) as rig:
        assert "1 MiB of metadata" in rig.store(rig.fill(), "c", 200)
        assert rig.store(rig.join(), "c", 200) is None


@pytest.mark.full
def test_the_metadata_of_all_workspaces(tmp_path):
    with Codehydra2(tmp_path, program=OPTIMISED) as rig:
        first, *_ = [rig.fill() for _ in range(64)]
        late = rig.join()
        assert "64 MiB for all" in rig.store(late, "a", 64 * 200)
        assert rig.store(first, "a", 0) is None
        assert rig.store(late, "a", 64 * 200) is None
