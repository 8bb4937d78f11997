# The shortest useful study. Run `triggerstudy demo` first: it writes the toy files that every study here reads.
samples:
  w_bosons:
    role: signal
    files: ../triggerstudy-demo/toy_w_bosons.root     # relative to this file; globs and lists work too
    weight: genWeight
  level_1_stream:
    role: background
    files: ../triggerstudy-demo/toy_level_1_stream.root

cuts:                                                 # in order; an event is kept if it passes them all
  one muon: any(Muon.pt > 24)
  missing energy: MET_pt > 40
