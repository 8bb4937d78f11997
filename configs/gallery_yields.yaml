# Yields with data, categories and systematic errors. docs/gallery.md draws its plots.
title: Toy yields for the gallery
luminosity: 0.5 /pb
style: {label: Toy simulation, energy: 13.6 TeV}

samples:
  top_pairs: {role: signal, files: ../triggerstudy-demo/toy_top_pairs.root, cross_section: 924 pb}
  w_alone:                                            # one file, split into two backgrounds by `where`
    role: background
    files: ../triggerstudy-demo/toy_w_bosons.root
    weight: genWeight
    cross_section: 20 nb
    where: nJet == 0
  w_jets:
    role: background
    files: ../triggerstudy-demo/toy_w_bosons.root
    weight: genWeight
    cross_section: 20 nb
    where: nJet > 0
  muon_data: {role: data, files: ../triggerstudy-demo/toy_muon_data.root}

cuts:
  muon: any(Muon[tightId].pt > 20)
  missing energy: MET_pt > 30

histograms:
  missing energy: {x: MET_pt, bins: {min: 0, max: 120, step: 10}, after: muon}

categories:
  muons: {by: "min(count(Muon), 3)", x_label: "Muons, up to three"}
  pile-up: {x: PV_npvs, bins: [10, 20, 28, 36, 44, 60]}
  Few jets: count(Jet) <= 3
  Many jets: count(Jet) > 3

variations:
  Muon momentum:
    up: {define: {Muon_pt: 1.05 * Muon_pt}}
    down: {define: {Muon_pt: 0.95 * Muon_pt}}
    samples: [top_pairs, w_alone, w_jets]
  W cross-section:
    up: {weight: 1.05}
    down: {weight: 0.95}
    samples: [w_alone, w_jets]

labels:
  top_pairs: '$t\bar{t}$'
  w_alone: W without jets
  w_jets: W + jets
  muon_data: Toy data
  MET_pt: {label: '$p_\mathrm{T}^\mathrm{miss}$', unit: GeV}
  PV_npvs: Vertices
