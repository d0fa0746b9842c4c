"""Total prediction, for one record or for many."""
