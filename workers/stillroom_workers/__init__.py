"""The single writer: it drains the queue, answers the socket and runs upkeep."""
