"""What each role may send in each state of a conversation."""

from collections import Counter, deque
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from plugwire.spec import ROLES

ANY = "*"
_FREE = {"open": {role: {ANY: "open"} for role in ROLES}}


class Move(NamedTuple):
    state: str
    role: str
    name: str
    """A message, `*`, or the answer to a request as `NAME.reply` or `NAME.error`."""
    target: str


class States:
    def __init__(self, table: Mapping[str, Any] | None, ending: Container[str]) -> None:
        """`ending` are the messages that end a conversation."""
        self.table: Mapping[str, Any] = table or _FREE
        self.first = next(iter(self.table))
        self._named = {(each.role, each.name) for each in self.moves()}
        working = [name for name in self.table if self._openness(name) == len(ROLES)]
        working = working or [name for name in self.table if self._openness(name)]
        staying = Counter(each.state for each in self.moves() if each.state == each.target)
        working = working or [name for name, _ in staying.most_common(1)]
        paths = (self.path(self.first, each, ending) for each in working)
        self.way_in: Sequence[Move] = min(
            (each for each in paths if each is not None), key=len, default=()
        )
        """The moves that open a conversation."""
        self.working = self.way_in[-1].target if self.way_in else self.first

    def _openness(self, state: str) -> int:
        return sum(ANY in self.table[state].get(role, {}) for role in ROLES)

    def moves(self) -> Iterator[Move]:
        for state, table in self.table.items():
            for role in ROLES:
                yield from (Move(state, role, *each) for each in table.get(role, {}).items())

    def path(
        self, start: str, goal: str, avoided: Container[str] = (), steerer: str = ""
    ) -> list[Move] | None:
        """The shortest one in which no request fails. The role `steerer` can take it whatever the
        other chooses, as long as that opens the conversation and answers."""
        paths: dict[str, list[Move]] = {start: []}
        waiting = deque([start])
        while waiting and goal not in paths:
            state = waiting.popleft()
            for move in self.moves():
                is_plain = move.name not in avoided and not move.name.endswith((".error", ANY))
                if steerer and move.role != steerer and move not in self.way_in:
                    is_plain &= move.name.endswith(".reply")
                if move.state == state and is_plain and move.target not in paths:
                    paths[move.target] = [*paths[state], move]
                    waiting.append(move.target)
        return paths.get(goal)

    def after(self, state: str, role: str, name: str) -> str | None:
        """None if the role may not send it there."""
        moves: Mapping[str, str] = self.table[state].get(role, {})
        return moves.get(name if (role, name) in self._named else ANY)

    def names(self, role: str, name: str) -> bool:
        return (role, name) in self._named

    def rule(self, state: str, role: str) -> str:
        return str(self.table[state].get("rules", {}).get(role, "MSG-ORDER"))

    def exit_codes(self, state: str) -> Sequence[int]:
        return tuple(self.table[state].get("exit_codes", (0,)))

    @property
    def every_exit_code(self) -> Sequence[int]:
        return sorted({code for state in self.table for code in self.exit_codes(state)})

    def diagram(self) -> str:
        """For Mermaid."""
        lines = ["stateDiagram-v2", f"    [*] --> {self.first}"]
        labels: dict[tuple[str, str], list[str]] = {}
        for move in self.moves():
            what = "any other message" if move.name == ANY else move.name
            labels.setdefault((move.state, move.target), []).append(f"{move.role} sends {what}")
        lines += [f"    {a} --> {b}: {'<br>'.join(each)}" for (a, b), each in labels.items()]
        return "\n".join(lines) + "\n"
