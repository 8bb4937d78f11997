title: Six cuts, each with its curve
samples:
  signal: {role: signal, files: signal_*.root, weight: genWeight}
  background: {role: background, files: background_*.root, weight: genWeight}
define:
  mu: Muon[abs(eta) < 2.4 and tightId]
  jet: Jet[abs(eta) < 2.5 and pt > 30]
cuts:
  muon: any(mu.pt > 15)
  isolation: min(mu.relIso) < 0.2
  jets: count(jet) >= 2
  leading jet: any(jet.pt > 60)
  HT: sum(jet.pt) > 150
  missing energy: MET_pt > 30
