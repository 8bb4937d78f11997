// systematics.yaml through RDataFrame's Vary, with typed and compiled columns. Under each variation it fills the
// pattern of decisions by category, which gives every cutflow, and each cut's curve alone and N-1 as a histogram.
// Categories have their curves without variations. There are no intervals.
// usage: systematics_root THREADS FILE...   Prints the selection's yield: nominal, then under each variation.
#include <ROOT/RDFHelpers.hxx>
#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <TH2D.h>
#include <algorithm>
#include <cstdio>
using ROOT::RVecB; using ROOT::RVecD; using ROOT::RVecF;
using ROOT::RDF::Experimental::VariationsFor;

int main(int argc, char **argv) {
  ROOT::EnableImplicitMT(std::atoi(argv[1]));
  ROOT::RDataFrame frame("Events", std::vector<std::string>(argv + 2, argv + argc));
  auto widened = [](const RVecF &values) { return RVecD(values); };
  auto scaled = [](double by) {
    return [by](const RVecD &pt) { return ROOT::RVec<RVecD>{(1 + by) * pt, (1 - by) * pt}; };
  };
  auto reweighted = [](double w, int vertices) {
    RVecD weights(20);
    for (int k = 0; k < 20; ++k) weights[k] = w * (1 + (k % 2 ? -1 : 1) * 0.0005 * (k / 2 + 1) * (vertices - 30));
    return weights;
  };
  auto events =
      frame.Define("w", [](float w) { return double(w); }, {"genWeight"})
          .Define("jetPt", widened, {"Jet_pt"})
          .Define("muPt", widened, {"Muon_pt"})
          .Vary("w", reweighted, {"w", "PV_npvs"}, 20, "weight")
          .Vary("jetPt", scaled(0.03), {"jetPt"}, 2, "jets")
          .Vary("muPt", scaled(0.01), {"muPt"}, 2, "muons")
          .Define("mu", [](const RVecF &eta, const RVecB &id) { return abs(eta) < 2.4f && id; }, {"Muon_eta", "Muon_tightId"})
          .Define("jet", [](const RVecD &pt, const RVecF &eta) { return pt[abs(eta) < 2.5f && pt > 30]; }, {"jetPt", "Jet_eta"})
          .Define("s0", [](const RVecD &pt, const ROOT::RVecI &good) {
            double most = 0;
            for (size_t i = 0; i < pt.size(); ++i) if (good[i]) most = std::max(most, pt[i]);
            return most; }, {"muPt", "mu"})
          .Define("s1", [](const RVecF &iso, const ROOT::RVecI &good) {
            double least = 99;
            for (size_t i = 0; i < iso.size(); ++i) if (good[i]) least = std::min<double>(least, iso[i]);
            return least; }, {"Muon_relIso", "mu"})
          .Define("s2", [](const RVecD &pt) { return double(pt.size()); }, {"jet"})
          .Define("s3", [](const RVecD &pt) { return pt.empty() ? 0 : Max(pt); }, {"jet"})
          .Define("s4", [](const RVecD &pt) { return Sum(pt); }, {"jet"})
          .Define("s5", [](float met) { return double(met); }, {"MET_pt"})
          .Define("pattern", [](double mu, double iso, double jets, double jet, double ht, double met) {
            return (mu > 15) | (iso < 0.2f) << 1 | (jets >= 2) << 2 | (jet > 60) << 3 | (ht > 150) << 4 | (met > 30) << 5;
          }, {"s0", "s1", "s2", "s3", "s4", "s5"})
          .Define("category", [](int n) { return (n >= 20) + (n >= 28) + (n >= 34) + (n >= 42); }, {"PV_npvs"});

  auto patterns = VariationsFor(events.Histo2D<int, int, double>({"", "", 64, 0, 64, 5, 0, 5}, "pattern", "category", "w"));
  std::vector<ROOT::RDF::Experimental::RResultMap<TH1D>> curves;
  std::vector<ROOT::RDF::RResultPtr<TH2D>> inCategories;
  const double ends[] = {256, 4, 16, 1024, 2048, 512};
  for (int cut = 0; cut < 6; ++cut) {
    std::string score = "s" + std::to_string(cut);
    ROOT::RDF::RNode others = events.Filter([cut](int pattern) { return (pattern | 1 << cut) == 63; }, {"pattern"});
    for (ROOT::RDF::RNode node : {ROOT::RDF::RNode(events), others}) {
      curves.push_back(VariationsFor(node.Histo1D<double, double>({"", "", 1024, 0, ends[cut]}, score, "w")));
      inCategories.push_back(node.Histo2D<double, int, double>({"", "", 1024, 0, ends[cut], 5, 0, 5}, score, "category", "w"));
    }
  }
  std::vector<std::string> keys{"nominal"};
  for (int k = 0; k < 20; ++k) keys.push_back("weight:" + std::to_string(k));
  for (const char *key : {"jets:0", "jets:1", "muons:0", "muons:1"}) keys.push_back(key);
  for (const auto &key : keys) std::printf("%.10g ", patterns[key].Integral(64, 64, 1, 5));
  std::puts("");
}
