"""Which protocols a case is for. Each gets the protocol and the testee's role."""

from plugwire.protocol import Protocol
from plugwire.session.samples import probe_names
from plugwire.spec import OTHER_ROLE


def has_probe(protocol: Protocol, role: str) -> bool:
    return bool(probe_names(protocol, OTHER_ROLE[role]))


def acks(protocol: Protocol, role: str) -> bool:
    return any(map(protocol.has_reply, probe_names(protocol, OTHER_ROLE[role])))


def can_be_probed(protocol: Protocol, role: str) -> bool:
    return protocol.envelope.answers_unknown or has_probe(protocol, role)


def has_codes(protocol: Protocol, _: str) -> bool:
    return protocol.envelope.has_codes


def host_initializes(protocol: Protocol, _: str) -> bool:
    """Its states say that they keep the rules under "Starting" in spec/jsonrpc.md."""
    states = protocol.states
    return protocol.envelope.has_codes and states.rule(states.first, "host") == "RPC-INITIALIZE"


def refuses_majors(protocol: Protocol, _: str) -> bool:
    handshake = protocol.handshake
    return handshake is not None and handshake.has_minors and not handshake.negotiates


def ignores_unknown(protocol: Protocol, role: str) -> bool:
    return not protocol.rejects_unknown(role)
