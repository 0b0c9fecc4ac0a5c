"""Looking after a palace from outside its worker, so that it works when the worker does not."""
