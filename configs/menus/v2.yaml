extends: v1                                           # merged key by key
parameters: {muon_pt: 27}
paths:
  IsoMu24: null                                       # removed
  HT150: {prescale: 100}
  DoubleMu: any(a.pt > 12 and b.pt > 6 and mass(a, b) > 8 for a in mu for b in mu)
