"""The cuts of a study, each seen in four ways."""
