"""Reading a file of questions."""

from collections.abc import Iterator
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError

from stillroom_events.errors import StillroomError
from stillroom_events.operations.base import first_problem
from stillroom_events.operations.diagnosis import MOST_QUESTIONS, Question

LARGEST = 1_000_000
_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")
# What each value counts for, beside its characters, when aliases are written out.
_VALUE_COST = 10


class _TextLoader(yaml.SafeLoader):
    """Leaves `no`, `1.10` and `2024-01-31` as they were typed, since they are text to look for."""

    yaml_implicit_resolvers: ClassVar[Any] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def parse(content: bytes) -> tuple[list[Question], list[str]]:
    """Return the questions, and a warning if some have nothing to look for."""
    document = _load(content)
    items = document.get("questions") if isinstance(document, dict) else None
    if not isinstance(items, list) or not items:
        raise StillroomError(
            "it needs a list under `questions`, each with `id`, `text` and `expected_sources`"
        )
    if len(items) > MOST_QUESTIONS:
        raise StillroomError(f"it has {len(items):,} questions, and the most is {MOST_QUESTIONS:,}")
    questions: dict[str, Question] = {}
    for number, item in enumerate(items, 1):
        if isinstance(item, dict) and item.get("expected_sources") == []:
            continue
        question = _question(item, number)
        if questions.setdefault(question.id, question) is not question:
            raise StillroomError(f"question {number} has the id {question.id!r}, as an earlier one does")
    if not questions:
        raise StillroomError("no question has any `expected_sources`")
    skipped = len(items) - len(questions)
    return list(questions.values()), [
        f"questions left out for having no `expected_sources`: {skipped}"
    ] * bool(skipped)


def _load(content: bytes) -> Any:
    try:
        loader = _TextLoader(content)
        if (root := loader.get_single_node()) is None:
            return None
        _check(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise StillroomError(f"{where}it is not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise StillroomError("it is not text in UTF-8 or UTF-16, or holds control characters") from None
    except RecursionError:
        raise StillroomError("it is nested too deeply") from None
    except (ValueError, LookupError, AttributeError):
        # PyYAML lets these through for a value that does not fit its explicit tag, such as `!!int many`.
        raise StillroomError("a value does not fit its `!!` tag") from None


def _check(root: yaml.Node) -> None:
    """Refuse aliases that multiply before anything is built from them, and keys that would hide others."""
    waiting, size = [root], 0
    while waiting:
        node = waiting.pop()
        children = list(_children(node))
        size += len(node.value) if isinstance(node, yaml.ScalarNode) else _VALUE_COST * len(children)
        if size > 3 * LARGEST:
            raise StillroomError("it is too large once its aliases are written out")
        waiting += children


def _children(node: yaml.Node) -> Iterator[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        yield from node.value
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                line = key.start_mark.line + 1
                raise StillroomError(f"line {line}: `{key.value[:40]}` is given twice; is a `-` missing?")
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
            yield from (key, value)


def _question(item: Any, number: int) -> Question:
    if not isinstance(item, dict):
        raise StillroomError(f"question {number} needs `id`, `text` and `expected_sources`")
    try:
        return Question.model_validate({key: value for key, value in item.items() if value is not None})
    except ValidationError as error:
        name = f"question {number}" + (f" ({item['id'][:60]})" if isinstance(item.get("id"), str) else "")
        hint = "; put it in quotes" if error.errors()[0]["type"] == "string_type" else ""
        raise StillroomError(f"{name}: {first_problem(error)}{hint}") from None
