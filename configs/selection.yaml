# A whole selection study: N−1 curves, yields, categories and systematic errors.
title: Toy top pairs among W bosons
luminosity: 10 /pb
style: {label: Toy simulation}
statistics: {background_uncertainty: 0.1}             # enters the Asimov significance

samples:
  top_pairs: {role: signal, files: ../triggerstudy-demo/toy_top_pairs.root, cross_section: 924 pb}
  w_bosons: {role: background, files: ../triggerstudy-demo/toy_w_bosons.root, weight: genWeight, cross_section: 20 nb}

parameters:
  ht: {value: 150, min: 50, max: 400, step: 10}
  met: {value: 30, min: 0, max: 100, step: 5}

define:
  jet: Jet[pt > 30 and abs(eta) < 2.5]

cuts:                                                 # each gets its curves, alone and with the others applied
  muon: any(Muon[tightId].pt > 20)
  missing energy: MET_pt > met
  HT: {cut: sum(jet.pt) > ht, at: purity >= 0.5}

categories:                                           # everything is measured again in each
  few jets: count(jet) <= 3
  many jets: count(jet) > 3
  pile-up: {x: PV_npvs, bins: [10, 20, 28, 36, 44, 60], x_label: Vertices}

variations:                                           # each adds to every figure's systematic error
  jet energy scale:
    up: {define: {Jet_pt: 1.05 * Jet_pt}}
    down: {define: {Jet_pt: 0.95 * Jet_pt}}
  W cross-section:
    up: {weight: 1.1}
    down: {weight: 0.9}
    samples: w_bosons

optimize:
  maximize: asimov
