"""What spec/http.md asks where the messages themselves are the bodies of HTTP."""

from plugwire.engine.case import case
from plugwire.session.peer import Peer
from plugwire.wire import spellings


@case(covers=["HTTP-SPELLING"], round_trips=True)
async def rare_spellings_are_read(peer: Peer) -> None:
    """The runner sends messages in forms of HTTP that are legal, but that few programs write."""
    is_server = peer.is_listened_to
    await peer.round_trips_in(spellings.RARE_REQUESTS if is_server else spellings.RARE_RESPONSES)
