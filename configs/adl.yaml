# The eight tasks of https://github.com/iris-hep/adl-benchmarks-index, by which analysis languages are compared.
title: The ADL benchmark tasks
style: {label: Toy simulation}

samples:
  top_pairs:
    role: signal
    files: ../triggerstudy-demo/toy_top_pairs.root
    # The toys have no electrons, b-tags or direction of missing energy. For a NanoAOD file, delete these two lines.
    define: {Electron: "Muon[false]"}
    defaults: {Jet_btagCSVV2: 0, MET_phi: 0}

define:
  leptons: concat(zip(Electron, flavour=11), zip(Muon, flavour=13))
  trijet: >                                           # the three jets whose mass is nearest to the top quark's
    best(zip(pt=(a + b + c).pt, btag=max(a.btagCSVV2, b.btagCSVV2, c.btagCSVV2))
         for a, b, c in combinations(Jet, 3), lowest=abs(mass(a, b, c) - 172.5))

histograms:
  1 missing energy: {x: MET_pt, bins: &bins {min: 0, max: 200, step: 4}}
  2 jet pt: {x: Jet.pt, bins: *bins}
  3 central jet pt: {x: "Jet[abs(eta) < 1].pt", bins: *bins}
  4 missing energy with two jets: {x: MET_pt, where: count(Jet.pt > 40) >= 2, bins: *bins}
  5 missing energy with a muon pair:
    x: MET_pt
    where: any(a.charge != b.charge and 60 < mass(a, b) < 120 for a, b in pairs(Muon))
    bins: *bins
  6 trijet pt: {x: trijet.pt, bins: *bins}
  6 trijet b-tag: {x: trijet.btag, bins: {min: 0, max: 1, step: 0.02}}
  7 sum of jets away from leptons:
    x: sum(Jet[pt > 30 and all(delta_r(it, l) >= 0.4 for l in leptons[pt > 10])].pt)
    bins: *bins
  8 transverse mass beside a Z:                       # the inner loop never takes a or b
    x: >
      best(best(transverse_mass(l, MET) for l in leptons, highest=l.pt)
           for a, b in pairs(leptons) if a.flavour == b.flavour and a.charge != b.charge,
           lowest=abs(mass(a, b) - 91.2))
    bins: *bins
