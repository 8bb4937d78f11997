# One turn-on for each way of measuring an efficiency; docs/turn_ons.md says what can bias each.
title: Toy turn-ons
style: {label: Toy simulation, math: true}

samples:
  data: {role: data, files: ../triggerstudy-demo/toy_muon_data.root}
  simulation: {role: signal, files: ../triggerstudy-demo/toy_w_bosons.root, weight: genWeight}

define:
  mu: zip(Muon[tightId and relIso < 0.15], fired=any(delta_r(it, l1) < 0.1 for l1 in L1Mu[pt >= 22]))

turn_ons:
  matching:                                           # one entry for each offline muon
    for: m in mu
    pass: m.fired
    x: m.pt
    x_label: Offline muon $p_\mathrm{T}$ [GeV]
    bins: &muon_bins [10, 16, 18, 20, 22, 24, 26, 30, 40, 60, 500]
    fit: tail
    regions: {barrel: abs(m.eta) < 1.2, endcaps: abs(m.eta) >= 1.2}
    samples: simulation

  tag and probe:                                      # the tag fired, so the probe did not have to
    for: tag in mu for probe in mu
    where: tag.fired and tag.pt > 26
    pass: probe.fired
    # The toy has no resonance. With Z bosons, subtract the background:
    # peak: {mass: "mass(tag, probe)", window: [81, 101], template: simulation}
    x: probe.pt
    bins: [16, 22, 26, 35, 50, 500]
    y: abs(probe.eta)
    y_bins: [0, 1.2, 2.4]
    ratio: [data, simulation]                         # scale factors

  reference trigger:                                  # events that a muon trigger recorded measure missing energy
    where: HLT_IsoMu24
    score: L1MET_pt                                   # in place of pass: a curve for each threshold
    thresholds: [30, 45, 60]
    scaling: {points: [50, 90, 95]}                   # a line through each of these points of the curves
    x: MET_pt
    bins: {min: 0, max: 150, step: 10}
    samples: data

  TIS and TOS:                                        # TIS: something other than this muon fired the trigger
    for: m in mu
    where: m.fired or L1_HTT280 or any(other.fired for other in mu)       # what the trigger would have recorded
    tis_tos:
      tis: L1_HTT280 or any(other.fired for other in mu)
      tos: m.fired
    x: m.pt
    bins: *muon_bins
    fit: erf
    ratio: [data, simulation]
