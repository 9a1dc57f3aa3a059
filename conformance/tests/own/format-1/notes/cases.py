"""Cases for what the schemas cannot say. `plugwire test` runs them with the derived ones."""

from plugwire.cases import Peer, case


@case(role="host", covers=["NOTE-IS-KEPT"])
async def saved_note_is_loaded(host: Peer) -> None:
    """A note is saved, and then loaded."""
    await host.request({"type": "save", "payload": {"title": "shopping", "text": "milk"}})
    loaded = await host.request({"type": "load", "payload": {"title": "shopping"}})
    assert loaded["payload"].get("text") == "milk"
