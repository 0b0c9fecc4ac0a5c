"""The store and everything derived from it. A plain library that knows no queue."""
