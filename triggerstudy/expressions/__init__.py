"""The language of cuts and defines: text in, a program over flat arrays out.

An expression passes through four forms:

1. A syntax tree (`forms`), which `syntax.parse` reads from the text.
2. A term (`terms`), which says whether a piece stands for numbers or objects, and on which rows: one for each event,
   a list for each event, or one for each combination of a loop. `translation` makes terms from trees. It leaves names
   to `names` and `corrected`, brackets to `selections`, loops to `loops`, and arithmetic to `operators`,
   `comparisons` and `functions`.
3. A graph (`nodes`, which `graph` builds) of operations (`ops`) on flat arrays, in which equal subexpressions are one
   node. `scores` rewrites a cut's graph into the number that its threshold is compared with, and `origins` tells
   where a node's values come from.
4. A program (`program`): the graph as a list of steps, which is sent to the workers and run on each chunk of events.

Four-vectors are in `momenta` (one object's, from any stored form) and `kinematics` (several together). `best` picks a
combination, with `search` and `blocks` as its fast way, and `nearest_mass` as their short cut. `nesting` holds lists
inside lists, and `patterns` names such as `HLT_Mu*`. `calls` calls a study's own functions, which `guards` keeps from
the rows that a condition drops.

The rest of the package starts from `compiler.Compiler`. To add a function, add an entry to `functions.FUNCTIONS`.
"""
