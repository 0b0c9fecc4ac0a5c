"""The commands that print little or no memory, by name, for filing."""

from stillroom_events.operations import OPERATIONS

PRINTS_NO_MEMORY = {name for name, operation in OPERATIONS.items() if operation.prints == "no_memory"}
PRINTS_RECEIPT = {name for name, operation in OPERATIONS.items() if operation.prints == "receipt"}
