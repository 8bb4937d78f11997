parameters:
  muon_pt: {value: 24, min: 10, max: 50, step: 1}
  ht: {value: 300, min: 150, max: 600, step: 10}
  met: {value: 70, min: 40, max: 120, step: 2}
define:
  mu: Muon[tightId and relIso < 0.15]
  jet: Jet[pt > 30 and abs(eta) < 2.5 and all(delta_r(it, m) > 0.4 for m in mu)]
  HT: sum(jet.pt)
