// cuts.yaml and turn_on.yaml, each as one compiled pass over RDataFrame. Curves are fixed histograms of 4096 bins,
// and there are no intervals and no fit.
// usage: studies_root cuts|turn_on THREADS FILE...   Prints the cutflow, or the passing probes in each bin.
#include <Math/Vector4D.h>
#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <algorithm>
#include <cstdio>
using ROOT::RVecB; using ROOT::RVecF; using ROOT::RVecI;
struct alignas(64) Sums { long passed[11]{}, total[11]{}; double curves[6][4096][2]{}; };

int main(int argc, char **argv) {
  ROOT::EnableImplicitMT(std::atoi(argv[2]));
  ROOT::RDataFrame frame("Events", std::vector<std::string>(argv + 3, argv + argc));
  std::vector<Sums> slots(frame.GetNSlots());
  bool cuts = std::string(argv[1]) == "cuts";
  if (cuts)
    frame.ForeachSlot(
        [&](unsigned slot, float w, float met, const RVecF &muPt, const RVecF &muEta, const RVecB &muId,
            const RVecF &muIso, const RVecF &jetPt, const RVecF &jetEta) {
          float mu = 0, iso = 99, jet = 0, jets = 0; double ht = 0;
          for (size_t i = 0; i < muPt.size(); ++i)
            if (std::abs(muEta[i]) < 2.4f && muId[i]) { mu = std::max(mu, muPt[i]); iso = std::min(iso, muIso[i]); }
          for (size_t i = 0; i < jetPt.size(); ++i)
            if (std::abs(jetEta[i]) < 2.5f && jetPt[i] > 30) { ++jets; jet = std::max(jet, jetPt[i]); ht += jetPt[i]; }
          bool passes[] = {mu > 15, iso < 0.2f, jets >= 2, jet > 60, ht > 150, met > 30}, all = true;
          double bins[] = {8 * mu, 1000 * iso, jets, 4 * jet, 2 * ht, 8 * met};
          for (int i = 0; i < 6; ++i) {
            slots[slot].passed[i] += all &= passes[i];
            double *cell = slots[slot].curves[i][std::min(int(bins[i]), 4095)];
            cell[0] += w; cell[1] += w * w;
          }
        },
        {"genWeight", "MET_pt", "Muon_pt", "Muon_eta", "Muon_tightId", "Muon_relIso", "Jet_pt", "Jet_eta"});
  else
    frame.ForeachSlot(
        [&](unsigned slot, const RVecF &pt, const RVecF &eta, const RVecF &phi, const RVecF &m, const RVecI &charge,
            const RVecB &id) {
          static const float edges[] = {3, 5, 8, 12, 16, 20, 25, 30, 40, 60, 100, 1000};
          auto vector = [&](size_t i) { return ROOT::Math::PtEtaPhiMVector(pt[i], eta[i], phi[i], m[i]); };
          for (size_t tag = 0; tag < pt.size(); ++tag)
            for (size_t probe = 0; id[tag] && pt[tag] > 10 && probe < pt.size(); ++probe) {
              if (charge[tag] == charge[probe]) continue;
              double mass = (vector(tag) + vector(probe)).M();
              int bin = std::upper_bound(edges, edges + 12, pt[probe]) - edges - 1;
              if (mass <= 20 || mass >= 120 || bin < 0 || bin > 10) continue;
              ++slots[slot].total[bin];
              slots[slot].passed[bin] += id[probe] && pt[probe] + 2.0 * eta[probe] > 20;
            }
        },
        {"Muon_pt", "Muon_eta", "Muon_phi", "Muon_mass", "Muon_charge", "Muon_tightId"});
  for (int i = 0; i < (cuts ? 6 : 11); ++i) {
    long n = 0;
    for (auto &sums : slots) n += sums.passed[i];
    std::printf("%ld ", n);
  }
  std::puts("");
}
