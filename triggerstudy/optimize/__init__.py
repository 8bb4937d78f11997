"""The search for the best parameters, on a table of candidate events."""
