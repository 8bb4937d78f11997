# A study of toy events. Nothing here is a measurement.
title: Toy study of muon, jet and missing-energy triggers
luminosity: 2e34 cm^-2 s^-1
style: {label: Toy simulation, energy: 13.6 TeV}

samples:
  w_bosons:
    role: signal
    files: toy_w_bosons.root
    weight: genWeight
    cross_section: 20 nb
  top_pairs:
    role: signal
    files: toy_top_pairs.root
    cross_section: 924 pb
  level_1_stream:               # the trigger's input, which sets the rates
    role: background
    files: toy_level_1_stream.root
    rate: 100 kHz
  muon_data:                    # data enters no metric; here it measures a turn-on
    role: data
    files: toy_muon_data.root

parameters:                     # `triggerstudy optimize` searches these ranges
  muon_pt: {value: 24, min: 10, max: 60, step: 1}
  jet_pt: {value: 200, min: 80, max: 400, step: 5}
  ht: {value: 350, min: 150, max: 600, step: 10}
  met: {value: 70, min: 40, max: 160, step: 5}

define:
  mu: Muon[tightId and relIso < 0.15]
  jet: Jet[pt > 30 and abs(eta) < 2.5]
  HT: sum(jet.pt)

cuts:                           # their AND is one selection
  muon: any(Muon.pt > 18)
  isolation: min(Muon[tightId].relIso) < 0.15
  missing energy: MET_pt > 25

scans:
  isolated muon:
    score: max(mu.pt)
    at: [rate <= 200 Hz, efficiency >= 0.5]

menus:                          # the OR of a menu's paths is a trigger
  baseline:
    seeds:
      L1_Muon: L1_SingleMu22
    paths:
      SingleMu: {cut: any(mu.pt > muon_pt), group: muons, at: rate <= 500 Hz}
      DoubleMu:
        cut: any(a.pt > 10 and b.pt > 5 and mass(a, b) > 8 for a in mu for b in mu)
        group: muons
      MuJet:
        cut: any(j.pt > 40 and delta_r(m, j) > 0.4 for m in mu[pt > 18] for j in jet)
        seed: L1_Muon
        group: muons
      SingleJet: {cut: any(jet.pt > jet_pt), group: hadronic}
      HT: {cut: HT > ht, group: hadronic}
      HT_low: {cut: HT > 150, prescale: 50, group: hadronic}
      MET: MET_pt > met
    rate_vs:
      pile-up: {x: PV_npvs, bins: [10, 20, 28, 36, 44, 60], x_label: Vertices}
  lean:
    extends: baseline
    parameters: {muon_pt: 30, met: 80}
    paths:
      HT_low: {prescale: 0}

turn_ons:
  Level-1 muon 22:
    for: m in mu
    where: all(delta_r(m, other) > 0.5 for other in Muon)
    pass: any(delta_r(m, l1) < 0.3 for l1 in L1Mu[pt >= 22])
    x: m.pt
    x_label: Offline muon pT [GeV]
    bins: [10, 14, 16, 18, 20, 22, 24, 26, 28, 31, 35, 40, 50, 60, 80]
    fit: tail
    samples: [muon_data, w_bosons]
    ratio: [muon_data, w_bosons]
  Level-1 jet:
    for: j in jet
    where: all(delta_r(j, other) > 0.6 for other in Jet)
    score: max(l1.pt for l1 in L1Jet if delta_r(j, l1) < 0.3)
    thresholds: [60, 90, 120]
    x: j.pt
    x_label: Offline jet pT [GeV]
    bins: {min: 30, max: 220, step: 10}
    fit: tail
    samples: top_pairs

optimize:
  menu: baseline
  subject_to: [rate <= 1.5 kHz]
