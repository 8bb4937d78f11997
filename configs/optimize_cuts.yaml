# Finds the cuts by itself: `triggerstudy optimize configs/optimize_cuts.yaml`.
title: Cuts for toy W bosons
luminosity: 2e34 cm^-2 s^-1
style: {label: Toy simulation}

samples:
  w_bosons: {role: signal, files: ../triggerstudy-demo/toy_w_bosons.root, weight: genWeight, cross_section: 20 nb}
  level_1_stream: {role: background, files: ../triggerstudy-demo/toy_level_1_stream.root, rate: 100 kHz}

define:
  lead: sort(Muon[tightId], pt)[0]                    # missing where there is no muon, and then every cut on it fails

optimize:
  variables: [lead.pt, lead.relIso, MET_pt, count(Jet)]
  maximize: efficiency
  subject_to: [rate <= 500 Hz]
