title: Six cuts with ten weight variations, two object variations and five categories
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
categories:
  pile-up: {x: PV_npvs, bins: [0, 20, 28, 34, 42, 200]}
variations:
  weight 1: {up: {weight: 1 + 0.0005 * (PV_npvs - 30)}, down: {weight: 1 - 0.0005 * (PV_npvs - 30)}}
  weight 2: {up: {weight: 1 + 0.001 * (PV_npvs - 30)}, down: {weight: 1 - 0.001 * (PV_npvs - 30)}}
  weight 3: {up: {weight: 1 + 0.0015 * (PV_npvs - 30)}, down: {weight: 1 - 0.0015 * (PV_npvs - 30)}}
  weight 4: {up: {weight: 1 + 0.002 * (PV_npvs - 30)}, down: {weight: 1 - 0.002 * (PV_npvs - 30)}}
  weight 5: {up: {weight: 1 + 0.0025 * (PV_npvs - 30)}, down: {weight: 1 - 0.0025 * (PV_npvs - 30)}}
  weight 6: {up: {weight: 1 + 0.003 * (PV_npvs - 30)}, down: {weight: 1 - 0.003 * (PV_npvs - 30)}}
  weight 7: {up: {weight: 1 + 0.0035 * (PV_npvs - 30)}, down: {weight: 1 - 0.0035 * (PV_npvs - 30)}}
  weight 8: {up: {weight: 1 + 0.004 * (PV_npvs - 30)}, down: {weight: 1 - 0.004 * (PV_npvs - 30)}}
  weight 9: {up: {weight: 1 + 0.0045 * (PV_npvs - 30)}, down: {weight: 1 - 0.0045 * (PV_npvs - 30)}}
  weight 10: {up: {weight: 1 + 0.005 * (PV_npvs - 30)}, down: {weight: 1 - 0.005 * (PV_npvs - 30)}}
  jet scale: {up: {define: {Jet_pt: 1.03 * Jet_pt}}, down: {define: {Jet_pt: 0.97 * Jet_pt}}}
  muon scale: {up: {define: {Muon_pt: 1.01 * Muon_pt}}, down: {define: {Muon_pt: 0.99 * Muon_pt}}}
