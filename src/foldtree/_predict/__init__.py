"""From a tree to answers: for one record, for a batch, and with the reasons."""
