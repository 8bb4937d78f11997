# Two versions of a menu, each in a file of its own: `triggerstudy compare configs/menus.yaml`.
title: Two toy menus
luminosity: 2e34 cm^-2 s^-1                           # with cross-sections, gives rates in Hz
style: {label: Toy simulation}
include: menus/objects.yaml                           # the parameters and defines that both use

samples:
  w_bosons: {role: signal, files: ../triggerstudy-demo/toy_w_bosons.root, weight: genWeight, cross_section: 20 nb}
  top_pairs: {role: signal, files: ../triggerstudy-demo/toy_top_pairs.root, cross_section: 924 pb}
  level_1_stream: {role: background, files: ../triggerstudy-demo/toy_level_1_stream.root, rate: 100 kHz}

menus:
  v1: menus/v1.yaml
  v2: menus/v2.yaml

optimize:                                             # `triggerstudy optimize` tunes v2 for its weaker signal
  menu: v2
  maximize: min(efficiency(w_bosons), efficiency(top_pairs))
  subject_to:
    - rate <= 1 kHz
    - rate(MET) <= 200 Hz
