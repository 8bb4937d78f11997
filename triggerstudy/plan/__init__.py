"""A study and a file's schema to what is evaluated and tallied."""
