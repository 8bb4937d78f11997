# Rates, menus and turn-ons, with labels fit for a talk. docs/gallery.md draws its plots.
title: Toy triggers for the gallery
luminosity: 2e34 cm^-2 s^-1
style: {label: Toy simulation, energy: 13.6 TeV}

samples:
  w_bosons: {role: signal, files: ../triggerstudy-demo/toy_w_bosons.root, weight: genWeight, cross_section: 20 nb}
  top_pairs: {role: signal, files: ../triggerstudy-demo/toy_top_pairs.root, cross_section: 924 pb}
  stream: {role: background, files: ../triggerstudy-demo/toy_level_1_stream.root, rate: 100 kHz}
  muon_data: {role: data, files: ../triggerstudy-demo/toy_muon_data.root}

parameters:
  muon_pt: {value: 24, min: 10, max: 50, step: 1}
  met: {value: 70, min: 40, max: 120, step: 5}

define:
  mu: Muon[tightId and relIso < 0.15]
  jet: Jet[pt > 30 and abs(eta) < 2.5]
  HT: sum(jet.pt)

cuts:
  muon: {cut: any(Muon.pt > 18), at: rate <= 1 kHz}
  isolation: min(Muon[tightId].relIso) < 0.15
  missing energy: MET_pt > 25

menus:
  baseline:
    paths:
      SingleMu: any(mu.pt > muon_pt)
      DoubleMu: any(a.pt > 10 and b.pt > 5 for a in mu for b in mu)
      MuJet: any(mu.pt > 18) and any(jet.pt > 40)
      SingleJet: any(jet.pt > 200)
      HT: HT > 350
      HT_low: {cut: HT > 150, prescale: 50}
      MET: MET_pt > met
    rate_vs:
      vertices: {x: PV_npvs, bins: [10, 20, 24, 28, 32, 36, 44], extrapolate: [50]}
  lean:
    extends: baseline
    parameters: {muon_pt: 30, met: 80}
    paths: {HT_low: null}
  prescaled:
    extends: baseline
    paths: {HT_low: {prescale: null}}
    prescales: menus/prescales.csv                    # without a `column`, each column is measured

turn_ons:
  muon 22:
    for: m in mu
    where: all(delta_r(m, other) > 0.5 for other in Muon)
    pass: any(delta_r(m, l1) < 0.3 for l1 in L1Mu[pt >= 22])
    x: m.pt
    bins: [10, 14, 16, 18, 20, 22, 24, 26, 28, 31, 35, 40, 50, 60, 80]
    fit: tail
    regions: {barrel: abs(m.eta) < 1.2, endcaps: abs(m.eta) >= 1.2}
    samples: [muon_data, w_bosons]
    ratio: [muon_data, w_bosons]
  muon 22 map:
    for: m in mu
    pass: any(delta_r(m, l1) < 0.3 for l1 in L1Mu[pt >= 22])
    x: m.pt
    bins: [20, 26, 35, 45, 60]
    y: abs(m.eta)
    y_bins: [0, 0.8, 1.6, 2.4]
    samples: [muon_data, w_bosons]
    ratio: [muon_data, w_bosons]
  jets:
    for: j in jet
    where: all(delta_r(j, other) > 0.6 for other in Jet)
    score: max(l1.pt for l1 in L1Jet if delta_r(j, l1) < 0.3)
    thresholds: [60, 90, 120]
    x: j.pt
    bins: {min: 30, max: 220, step: 10}
    fit: tail
    samples: top_pairs

optimize:
  menu: baseline
  subject_to: [rate <= 800 Hz]

labels:                                               # how each name looks in the plots
  w_bosons: '$W \to \mu\nu$'
  top_pairs: '$t\bar{t}$'
  muon_data: Toy data
  muon: Muon
  isolation: Isolation
  missing energy: Missing energy
  Muon.pt: {label: 'Muon $p_\mathrm{T}$', unit: GeV}
  mu.pt: {label: 'Muon $p_\mathrm{T}$', unit: GeV}
  m.pt: {label: 'Offline muon $p_\mathrm{T}$', unit: GeV}
  abs(m.eta): '$|\eta|$'
  j.pt: {label: 'Offline jet $p_\mathrm{T}$', unit: GeV}
  muon_pt: {label: Muon threshold, unit: GeV}
  met: {label: '$p_\mathrm{T}^\mathrm{miss}$ threshold', unit: GeV}
  PV_npvs: Vertices
