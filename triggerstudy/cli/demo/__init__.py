"""A toy experiment, and a study of it."""
