"""The expression language: text to a typed graph, and its evaluation on flat arrays."""
