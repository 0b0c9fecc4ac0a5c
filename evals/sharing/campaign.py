"""Three machines write, change and forget between faults. Then they and a newcomer must hold the same."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from evals import leftovers
from evals.recall.corpus import opaque_id, write_transcript
from evals.sharing.team import Machine, Team

WING = "shop"
_HOUR_S = 3600
_SKEWS = (-400 * 24 * _HOUR_S, -3 * _HOUR_S, 3 * _HOUR_S, 400 * 24 * _HOUR_S)
_HELD = {
    "drawers": "SELECT d.drawer_id, e.wing, d.text FROM drawers d JOIN entries e ON e.id = d.entry",
    "pins and ratings": "SELECT d.drawer_id, s.pinned, s.rating FROM standing s JOIN drawers d ON d.id = s.drawer"
    " WHERE s.pinned OR s.rating",
}


class Campaign:
    def __init__(self, team: Team, seed: int) -> None:
        self._team, self._random = team, random.Random(seed)
        self._machines = [team.machine(name) for name in ("laptop", "desktop", "runner")]
        self._cables = {machine: team.cable() for machine in self._machines}
        # Each text has a word of its own. It is owed once a command or a hook has taken it.
        self._owed: dict[str, str] = {}
        self._forgotten: set[str] = set()
        self._transcripts: dict[str, Path] = {}
        self._diary: list[str] = []
        self._values: dict[str, list[str]] = {}
        self._seen: dict[Machine, set[str]] = {machine: set() for machine in self._machines}
        self._gone: dict[Machine, set[str]] = {machine: set() for machine in self._machines}
        self._findings: set[str] = set()
        self._misdated = 0

    def run(self, count: int) -> dict[str, Any]:
        for machine in self._machines:
            machine.connect(["*"], self._cables[machine])
            self._note(machine)
            machine.call("drain")
        weights = {
            self.kill: 3,
            self.server_restart: 1,
            self.cut: 6,
            self.clock_skew: 3,
            self.concurrent_change: 7,
        }
        faults = [fault for fault, weight in weights.items() for _ in range(weight)]
        faults = [faults[number * len(faults) // count] for number in range(count)]
        self._random.shuffle(faults)
        for fault in faults:
            machine = self._random.choice(self._machines)
            self._work(machine)
            fault(machine)
            self._watch()
        self._judge()
        return {
            "faults": Counter(fault.__name__ for fault in faults),
            "texts": len(self._owed),
            "forgotten": len(self._forgotten),
            "skews that showed in a date": self._misdated,
            "findings": sorted(self._findings),
        }

    def kill(self, machine: Machine) -> None:
        time.sleep(self._random.uniform(0, 0.3))
        machine.kill()

    def server_restart(self, machine: Machine) -> None:
        self._team.server.stop("immediate")
        self._work(machine)
        self._team.server.start()

    def cut(self, machine: Machine) -> None:
        self._cables[machine].fuse = self._random.randint(1, 40)
        self._work(machine)

    def clock_skew(self, machine: Machine) -> None:
        machine.skew(self._random.choice(_SKEWS))
        note = machine.call("remember", text=self._text(), wing=WING)["drawer_id"]
        dated = datetime.fromisoformat(machine.call("get", drawer_id=note)["drawer"]["authored_at"])
        self._misdated += abs(dated.timestamp() - time.time()) > _HOUR_S

    def concurrent_change(self, machine: Machine) -> None:
        other = self._random.choice([each for each in self._machines if each is not machine])
        changes = (self._rate_both, self._set_both, self._note_both, self._mine_both, self._forget_against)
        with self._apart(machine, other):
            self._random.choice(changes)(machine, other)

    @contextmanager
    def _apart(self, *machines: Machine) -> Iterator[None]:
        for machine in machines:
            self._cables[machine].plug(plugged=False)
        yield
        for machine in machines:
            self._cables[machine].plug(plugged=True)
        # Or a machine that is often cut off would wait ever longer to reconnect, and meet few of the faults.
        self._random.choice(machines).call("drain", timeout=120)

    def _work(self, machine: Machine) -> None:
        kinds: list[Callable[[Machine], object]] = [self._note, self._prompt, self._mine, self._write_diary]
        self._random.choices([*kinds, self._forget, self._merge], (8, 6, 6, 2, 4, 1))[0](machine)

    def _text(self) -> str:
        word = f"crate{len(self._owed):04}x"
        self._owed[word] = f"{word} goes to depot {self._random.randrange(1000)}."
        return self._owed[word]

    def _note(self, machine: Machine) -> None:
        machine.call("remember", text=self._text(), wing=WING)

    def _prompt(self, machine: Machine) -> None:
        machine.hook("UserPromptSubmit", f"{machine.role}-{len(self._owed) // 50}", prompt=self._text())

    def _mine(self, machine: Machine) -> Path:
        session = opaque_id(len(self._owed))
        turns = [(datetime(2025, 1, 1), role, self._text()) for role in ("user", "assistant")]
        write_transcript(folder := self._team.root / "transcripts" / session, session, turns)
        self._transcripts |= {text.split()[0]: folder for *_, text in turns}
        machine.call("mine", paths=[str(folder)], wing=WING)
        return folder

    def _write_diary(self, machine: Machine) -> None:
        self._diary.append(entry := f"Counted the stock, round {len(self._diary)}.")
        machine.call("diary-write", entry=entry, agent="scribe", wing=WING)

    def _merge(self, machine: Machine) -> None:
        machine.call("remember", text=self._text(), wing=(wing := f"annex{len(self._owed)}"))
        time.sleep(self._random.uniform(0, 0.5))
        machine.call("wing-merge", source=wing, into=WING)

    def _forget(self, machine: Machine, word: str | None = None) -> None:
        if word := word or self._common(machine)[0]:
            machine.call("forget", pattern=word, yes=True)
            self._forgotten.add(word)

    def _common(self, *machines: Machine) -> tuple[str | None, str | None]:
        """Return the word and the id of a drawer that these machines hold, and that nobody has forgotten."""
        held = set.intersection(*(set(machine.select(_HELD["drawers"])) for machine in machines))
        found = sorted(
            (word, name) for name, _, text in held if (word := text.split()[0]) not in self._forgotten
        )
        return self._random.choice(found) if found else (None, None)

    def _rate_both(self, one: Machine, other: Machine) -> None:
        if drawer := self._common(one, other)[1]:
            one.call("rate", drawer_id=drawer, rating="useful")
            other.call("rate", drawer_id=drawer, rating="not-useful")
            other.call("pin", drawer_id=drawer)

    def _set_both(self, *machines: Machine) -> None:
        key = self._random.choice(("region", "carrier"))
        for machine in machines:
            values = self._values.setdefault(key, [])
            values.append(f"value {len(values)}")
            machine.call("fact-set", key=key, value=values[-1], wing=WING)

    def _note_both(self, *machines: Machine) -> None:
        text = self._text()
        for machine in machines:
            machine.call("remember", text=text, wing=WING)

    def _mine_both(self, one: Machine, other: Machine) -> None:
        other.call("mine", paths=[str(self._mine(one))], wing=WING)

    def _forget_against(self, one: Machine, other: Machine) -> None:
        """The other machine pins what is being forgotten, and reads its transcript."""
        word, drawer = self._common(one, other)
        if word:
            self._forget(one, word)
            other.call("pin", drawer_id=drawer)
            if word in self._transcripts:
                other.call("mine", paths=[str(self._transcripts[word])], wing=WING)

    def _watch(self) -> None:
        for machine in self._machines:
            words = {text.split()[0] for *_, text in machine.select(_HELD["drawers"])}
            self._findings |= {f"{word} came back to {machine.role}" for word in words & self._gone[machine]}
            self._gone[machine] |= (self._seen[machine] - words) & self._forgotten
            self._seen[machine] |= words

    def _judge(self) -> None:
        for machine in self._machines:
            self._cables[machine].fuse = 0
            machine.skew(0)
        for machine in self._machines * 2:
            machine.call("drain", timeout=120)
        # Every transcript is read once more, also those that hold forgotten words.
        self._machines[0].call("mine", paths=[str(self._team.root / "transcripts")], wing=WING)
        (newcomer := self._team.machine("newcomer")).connect([WING])
        for machine in (everyone := [*self._machines, newcomer]):
            machine.call("drain", timeout=120)
        self._watch()
        states = {machine: self._state(machine) for machine in everyone}
        for machine, state in states.items():
            self._findings |= {
                f"{machine.role}: {fault}" for fault in self._faults(machine, state, states[newcomer])
            }
        rows = self._team.ask(
            "SELECT i::text FROM stillroom.items i UNION ALL SELECT terms::text FROM stillroom.passages"
        )
        self._findings |= {
            f"{word} is on the server" for word in self._forgotten if any(word in row for (row,) in rows)
        }

    def _state(self, machine: Machine) -> dict[str, list[Any]]:
        diary = machine.call("diary-read", agent="scribe", wing=WING, limit=1000)["entries"]
        return {name: sorted(machine.select(query)) for name, query in _HELD.items()} | {
            "diary": sorted(each["entry"] for each in diary),
            "facts": [(key, machine.call("fact-get", key=key, wing=WING)["value"]) for key in self._values],
        }

    def _faults(
        self, machine: Machine, state: dict[str, list[Any]], other: dict[str, list[Any]]
    ) -> Iterator[str]:
        copies = Counter(text for *_, text in state["drawers"])
        for word, text in self._owed.items():
            if copies[text] != (word not in self._forgotten):
                yield f"{copies[text]} copies of {'the forgotten ' * (word in self._forgotten)}{word}"
        for name in state:
            if state[name] != other[name]:
                differing = sorted(set(state[name]) ^ set(other[name]), key=str)
                yield f"its {name} differ from the newcomer's in {differing[:4]}"
        if state["diary"] != sorted(self._diary):
            yield "diary entries are lost or doubled"
        yield from (
            f"the fact {key} is {value!r}" for key, value in state["facts"] if value not in self._values[key]
        )
        if dead := machine.call("status")["queue"]["dead"]:
            yield f"{dead} jobs failed"
        machine.call("stop")
        for word, path in leftovers.in_files(machine.home, self._forgotten):
            yield f"{word} is in {path.name}"
