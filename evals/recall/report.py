"""One set's results as Markdown tables and as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from evals.recall.corpus import HELD_OUT, TUNING, Question
from evals.recall.metrics import Estimate, estimate
from evals.recall.scoring import Row

_ALL = "all"


@dataclass
class Report:
    name: str
    settings: Mapping[str, str]
    rows: list[Row] = field(default_factory=list)
    mining_cpu_seconds: dict[str, float] = field(default_factory=dict)
    notes: set[str] = field(default_factory=set)

    def as_json(self) -> dict[str, Any]:
        return {
            "settings": dict(self.settings),
            "mining_cpu_seconds": self.mining_cpu_seconds,
            "notes": sorted(self.notes),
            "systems": {row.system: _row_as_json(row) for row in self.rows},
        }

    def __str__(self) -> str:
        settings = "".join(f", {key}={value}" for key, value in self.settings.items())
        parts = [f"## {self.name}{settings}"]
        for metric in dict.fromkeys(metric for row in self.rows for metric in row.scores):
            rows = [row for row in self.rows if metric in row.scores]
            parts += [_split_table(metric, rows), _kind_table(metric, rows)]
        if cpu := self.mining_cpu_seconds:
            line = "CPU seconds to mine, with vectors: " + ", ".join(f"{k} {v:.1f}" for k, v in cpu.items())
            parts.append(
                line + (f"; ratio {cpu['stillroom'] / cpu['mempalace']:.2f}" if len(cpu) == 2 else "")
            )
        return (
            "\n\n".join(filter(None, [*parts, "\n".join(f"- {note}" for note in sorted(self.notes))])) + "\n"
        )


def by_split(scores: Mapping[Question, float]) -> dict[str, Estimate]:
    groups = {split: [v for q, v in scores.items() if q.split == split] for split in (TUNING, HELD_OUT)}
    return {
        name: estimate(values) for name, values in {_ALL: list(scores.values()), **groups}.items() if values
    }


def by_kind(scores: Mapping[Question, float]) -> dict[str, Estimate]:
    kinds = sorted({question.kind for question in scores})
    return {kind: estimate([value for q, value in scores.items() if q.kind == kind]) for kind in kinds}


def _row_as_json(row: Row) -> dict[str, Any]:
    metrics = {
        metric: {
            "splits": {name: asdict(found) for name, found in by_split(scores).items()},
            "kinds": {name: asdict(found) for name, found in by_kind(scores).items()},
            "questions": {question.id: value for question, value in scores.items()},
        }
        for metric, scores in row.scores.items()
    }
    return {"median_ms": row.median_ms, "metrics": metrics}


def _split_table(metric: str, rows: Sequence[Row]) -> str:
    found = [by_split(row.scores[metric]) for row in rows]
    # With one split, `all` would only repeat it.
    names = [name for name in found[0] if name != _ALL or len(found[0]) > 2]
    heading = [f"{metric} [95%]", *(f"{name} ({found[0][name].n})" for name in names), "median ms"]
    lines = [
        [row.system, *(str(splits[name]) for name in names), f"{row.median_ms:.0f}"]
        for row, splits in zip(rows, found, strict=True)
    ]
    return _table([heading, *lines])


def _kind_table(metric: str, rows: Sequence[Row]) -> str:
    found = [by_kind(row.scores[metric]) for row in rows]
    if len(found[0]) < 2:
        return ""
    heading = [f"{metric} by kind", *(f"{kind} ({value.n})" for kind, value in found[0].items())]
    lines = [
        [row.system, *(f"{value.mean:.3f}" for value in kinds.values())]
        for row, kinds in zip(rows, found, strict=True)
    ]
    return _table([heading, *lines])


def _table(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines = [lines[0], ["-" * width for width in widths], *lines[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in lines)
