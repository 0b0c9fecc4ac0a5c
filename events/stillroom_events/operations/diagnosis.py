"""Operations that measure whether a palace works."""

import json
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, FiniteFloat, StringConstraints

from stillroom_events.operations.base import Lowered, Name, Operation, Reach, Request, Result, Several, Shape
from stillroom_events.operations.recall import LONGEST_QUERY

MOST_QUESTIONS = 1000

CategoryName = Literal[
    "lookup",
    "crossing",
    "dissonance",
    "threshold",
    "missing-room",
    "archive",
    "abacus",
    "blueprint",
    "handshake",
]
Unit = Literal["share", "count", "tokens"]
Better = Literal["higher", "lower"]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_QUERY)]
_FromJson = BeforeValidator(lambda value: json.loads(value) if isinstance(value, str) else value)


class Question(Shape):
    id: Name
    text: _Text
    # Substrings of what search should return.
    expected_sources: Annotated[list[_Text], Several] = Field(min_length=1, max_length=100)
    min_hops: int = Field(1, ge=0, le=100)
    wing: Name | None = None


class _Extent(Request):
    wing: Name | None = Field(None, description="The wing to measure; by default the whole palace.")
    max_chars: int = Field(
        4000, ge=100, le=100_000, description="The budget: the most characters that one search may return."
    )
    sample: int = Field(60, ge=5, le=1000, description="The most test questions to derive for one reading.")
    category: Annotated[list[Annotated[CategoryName, Lowered]], Several] = Field(
        [], description="A category to measure, such as `lookup` or `missing-room`; by default all nine."
    )


class Diagnose(_Extent):
    """Measure whether the memory works, in nine categories. It changes nothing."""

    questions: Annotated[str | None, Reach.PATH] = Field(
        None, min_length=1, description="A YAML file of your own questions; by default they are derived."
    )
    compare: Annotated[str | None, Reach.PATH] = Field(
        None, min_length=1, description="A file with the `--json` output of an earlier run."
    )
    earlier: str | None = Field(
        None, min_length=1, max_length=10**6, description="That output itself, in place of `compare`."
    )
    skip_live: bool = Field(False, description="Make no live call through the hooks, tools and servers.")


class Measure(_Extent):
    """Run only the worker's part of `diagnose`: everything but the live calls."""

    questions: list[Annotated[Question, _FromJson]] = Field(
        [], max_length=MOST_QUESTIONS, description="A question as a JSON object, with the fields of the file."
    )
    anchor: int | None = Field(
        None, ge=0, lt=2**62, description="An earlier run's `anchor`, to draw the same questions as it did."
    )


class Conditions(Shape):
    """A is flat vector search, B the full pipeline, and C the pipeline without its structure."""

    a: float | None
    b: float | None
    c: float | None
    b_minus_a: float | None
    b_minus_c: float | None
    # The differences that chance could explain.
    within_noise: list[Literal["b_minus_a", "b_minus_c"]] = Field(default_factory=list)


class Earlier(Shape):
    value: float | None
    change: float | None
    verdict: Literal["better", "worse", "changed", "same", "within noise", "not comparable"]


class Reading(Shape):
    name: str
    label: str
    value: FiniteFloat | None
    unit: Unit
    better: Better | None
    # How many things were looked at.
    sample: int
    # A value on the wrong side of it is weak. Without one, the reading only informs.
    threshold: float | None
    weak: bool = False
    # Half the width of the 95% interval, if the value comes from probes and not from a full count.
    margin: FiniteFloat | None = None
    # Why there is no value.
    reason: str | None = None
    next_step: str | None = None
    conditions: Conditions | None = None
    earlier: Earlier | None = None


class Category(Shape):
    number: int
    name: CategoryName
    title: str
    question: str
    status: Literal["good", "weak", "not measurable"]
    reason: str | None = None
    next_step: str | None = None
    examples: list[str] = Field(default_factory=list)
    readings: list[Reading] = Field(default_factory=list)


class Questions(Shape):
    source: Literal["file", "derived"]
    count: int
    # Tells one file's questions from another's.
    digest: str | None
    note: str


class Comparison(Shape):
    measured_at: str
    drawers: int
    # Why some readings cannot be compared.
    differences: list[str]


class Scorecard(Result):
    measured_at: str
    version: str
    palace_id: str
    wing: str | None
    drawers: int
    max_chars: int
    sample: int
    # Probes come first from the drawers up to this number.
    anchor: int
    model: str | None
    questions: Questions
    categories: list[Category]
    compared_with: Comparison | None = None


DIAGNOSE = Operation("diagnose", Diagnose, Scorecard, "read", "Care", local=True, served=True)
MEASURE = Operation("measure", Measure, Scorecard, "read", "Care")
