"""The tables' declarations, and the statements that follow from them."""
