title: Tag and probe
samples:
  data: {role: data, files: "*.root"}
turn_ons:
  isolation:
    for: tag in Muon for probe in Muon
    where: tag.tightId and tag.pt > 10 and tag.charge != probe.charge and 20 < mass(tag, probe) < 120
    pass: probe.tightId and probe.relIso < 0.15
    x: probe.pt
    bins: [3, 5, 8, 12, 16, 20, 25, 30, 40, 60, 100, 1000]
    fit: erf
