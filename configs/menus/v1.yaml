seeds:                                                # first-level decisions that paths share
  L1_Muon: L1_SingleMu22
paths:
  IsoMu24: HLT_IsoMu24                                # a stored bit
  SingleMu:                                           # its emulation
    cut: any(mu.pt > muon_pt)
    seed: L1_Muon
    at: rate <= 200 Hz                                # reports the threshold that gives this rate
  HT: HT > ht
  HT150: {cut: HT > 150, prescale: 40}
  MET: MET_pt > met
