"""A rewrite of the graph, by which similar paths share their work. It changes no value.

As it is compiled, each path selects its own objects and forms its own combinations, so 300 paths cost 300 times as
much as one. Here they are taken apart, and put together again so that up to 64 of them are evaluated at once:

- `requirements` reads a piece of the graph as legs and tests: "two muons, one with pt > 15, of opposite charge".
- `thresholds` turns all the tests on one quantity into one ranking and one look-up.
- `families` evaluates requirements with the same legs together, each as one bit of a word.
- `words` holds the numpy code for those words.
- `rewrite` finds the requirements in a graph, and puts their bits in their places.

`positions` and `scales` are two small rewrites that come first.

Whatever is not understood is left as it was compiled.
"""
