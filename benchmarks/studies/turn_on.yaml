title: Tag and probe
samples:
  data: {role: data, files: "*.root"}
turn_ons:
  Mu20:
    for: tag in Muon for probe in Muon
    where: tag.tightId and tag.pt > 10 and tag.charge != probe.charge and 20 < mass(tag, probe) < 120
    pass: probe.tightId and probe.pt + 2 * probe.eta > 20    # eta stands in for a resolution
    x: probe.pt
    bins: [3, 5, 8, 12, 16, 20, 25, 30, 40, 60, 100, 1000]
    fit: erf
