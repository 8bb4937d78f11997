"""The language of cuts and defines: text in, a program over flat arrays out.

An expression passes through four forms:

1. A syntax tree (`forms`), which `syntax.parse` reads from the text.
2. A term (`terms`), which says whether a piece stands for numbers or objects, and on which rows: one for each event,
   a list for each event, or one for each combination of a loop. `translation` makes terms from trees. It leaves names
   to `names`, brackets to `selections`, loops to `loops`, and arithmetic to `operators` and `functions`.
3. A graph (`graph`) of operations (`ops`) on flat arrays, in which equal subexpressions are one node. `scores`
   rewrites a cut's graph into the number that its threshold is compared with.
4. A program (`program`): the graph as a list of steps, which is sent to the workers and run on each chunk of events.

The rest of the package starts from `compiler.Compiler`. To add a function, add an entry to `functions.FUNCTIONS`.
"""
