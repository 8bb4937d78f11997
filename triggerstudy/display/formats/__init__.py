"""A table in each of its formats. Users' text stays text in all of them."""
