"""The entity types and predicates that Stillroom itself writes. A stated fact may use any predicate."""

from dataclasses import dataclass

STATED = "stated"
# The type of a name without a prefix, and of an object that is plain data.
CONCEPT, VALUE = "concept", "value"

# An entity's type is the prefix of its name, as in `package:redis`.
ENTITY_TYPES = {
    "project": "A wing",
    "room": "A room",
    "session": "A session of an agent",
    "drawer": "A drawer",
    "cluster": "Drawers on one topic",
    "file": "A file, by its wing and its path in the project",
    "command": "A program, with its subcommand",
    "commit": "A git commit",
    "package": "A dependency",
    "error": "An error, by its telling line",
    "decision": "A sentence that states a choice",
    "key": "The key of a key-value fact",
    "person": "A person",
}


@dataclass(frozen=True, slots=True)
class Predicate:
    subject: str
    object: str
    meaning: str


PREDICATES = {
    "worked_on": Predicate("session", "project", "The session took place in the project"),
    "edited": Predicate("session", "file", "An edit of the file succeeded"),
    "ran": Predicate("session", "command", "The command succeeded"),
    "committed": Predicate("session", "commit", "git reported the commit"),
    "met_error": Predicate("session", "error", "A command failed with the error"),
    "depends_on": Predicate("project", "package", "A package manager added the package"),
    "decided": Predicate("project", "decision", "The choice was stated outright"),
    "has_value": Predicate("key", VALUE, "The key was set to the value"),
    "has_category": Predicate("drawer", VALUE, "The drawer's category"),
    "has_importance": Predicate("drawer", VALUE, "The drawer's importance, from 0 to 1"),
    "duplicates": Predicate("drawer", "drawer", "It repeats the earlier drawer"),
    "related_to": Predicate("drawer", "drawer", "It resembles the earlier drawer"),
    "part_of_cluster": Predicate("drawer", "cluster", "The garden put it in the cluster"),
    "is_a": Predicate("cluster", VALUE, "What kind of thing it is"),
    "has_label": Predicate("cluster", VALUE, "The cluster's topic"),
    "has_size": Predicate("cluster", VALUE, "How many drawers it holds"),
    "spans_rooms": Predicate("cluster", VALUE, "The rooms of its drawers"),
}


def takes_value(subject: str, predicate: str) -> bool:
    """Tell whether a fact's object is plain data. In a user's `poodle is_a dog`, it is an entity."""
    declared = PREDICATES.get(predicate)
    return declared is not None and declared.object == VALUE and subject.startswith(f"{declared.subject}:")
