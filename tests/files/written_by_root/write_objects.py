"""Writes `objects.root`, with Lorentz vectors, text and lists of lists, as a TTree and as an RNTuple.

Run it with a Python that has ROOT (6.38 wrote the present file):

    python tests/files/written_by_root/write_objects.py

Entry n has n % 3 objects. The object i has px = 10 * n + i + 1, py = 2, pz = 3 and an energy of 100.
"""

import os
import tempfile
from pathlib import Path

import ROOT

CLASSES = """
#include <Math/Vector4D.h>
#include <TClonesArray.h>
#include <TLorentzVector.h>
#include <string>
#include <vector>
struct Label {
  char name[8];
  Char_t small[2];
};
struct Momentum { float x, y, z; };
struct Particle {
  Momentum momentum;
  float energy;
  float cov[2];
  char kind[4];
  std::vector<int> hits;
};
#ifdef __ROOTCLING__
#pragma link C++ class Label+;
#pragma link C++ class Momentum+;
#pragma link C++ class Particle+;
#pragma link C++ class std::vector<Particle>+;
#pragma link C++ class std::vector<TLorentzVector>+;
#pragma link C++ class std::vector<ROOT::Math::PtEtaPhiMVector>+;
#pragma link C++ class std::vector<ROOT::Math::XYZTVector>+;
#pragma link C++ class std::vector<std::vector<int>>+;
#endif
"""

WRITER = """
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>

void write_objects() {
  TFile file("objects.root", "recreate");
  TTree tree("tree", "");
  TLorentzVector old_one;
  ROOT::Math::PtEtaPhiMVector polar_one;
  std::vector<TLorentzVector> old;
  TClonesArray clones("TLorentzVector");
  std::vector<ROOT::Math::PtEtaPhiMVector> polar;
  std::vector<ROOT::Math::XYZTVector> cartesian;
  std::vector<Particle> particles;
  std::vector<std::string> names;
  std::vector<std::vector<int>> hits;
  std::string word;
  char letters[8];
  Label label{};
  tree.Branch("old_one", &old_one);
  tree.Branch("old_one_unsplit", &old_one, 32000, 0);
  tree.Branch("polar_one.", &polar_one);
  tree.Branch("polar_one_unsplit", &polar_one, 32000, 0);
  tree.Branch("old", &old);
  tree.Branch("old_unsplit", &old, 32000, 0);
  tree.Branch("clones", &clones);
  tree.Branch("polar", &polar);
  tree.Branch("polar_unsplit", &polar, 32000, 0);
  tree.Branch("cartesian", &cartesian);
  tree.Branch("cartesian_unsplit", &cartesian, 32000, 0);
  tree.Branch("particles", &particles);
  tree.Branch("names", &names);
  tree.Branch("hits", &hits);
  tree.Branch("word", &word);
  tree.Branch("letters", letters, "letters/C");
  tree.Branch("label.", &label);

  auto model = ROOT::RNTupleModel::Create();
  auto polar_field = model->MakeField<decltype(polar)>("polar");
  auto particles_field = model->MakeField<decltype(particles)>("particles");
  auto names_field = model->MakeField<decltype(names)>("names");
  auto hits_field = model->MakeField<decltype(hits)>("hits");
  auto word_field = model->MakeField<std::string>("word");
  auto map_field = model->MakeField<std::map<std::string, int>>("lookup");
  auto writer = ROOT::RNTupleWriter::Append(std::move(model), "ntuple", file);

  for (int n = 0; n < 6; n++) {
    old_one.SetPxPyPzE(10 * n + 1, 2, 3, 100);
    polar_one = ROOT::Math::XYZTVector(10 * n + 1, 2, 3, 100);
    old.clear(), clones.Clear(), polar.clear(), cartesian.clear(), particles.clear(), names.clear(), hits.clear();
    for (int i = 0; i < n % 3; i++) {
      float px = 10 * n + i + 1;
      old.emplace_back(px, 2, 3, 100);
      new (clones[i]) TLorentzVector(old.back());
      cartesian.emplace_back(px, 2, 3, 100);
      polar.emplace_back(cartesian.back());
      hits.push_back(std::vector<int>(i + n % 2, n));
      particles.push_back({{px, 2, 3}, 100, {px, -px}, "mu", hits.back()});
      names.push_back("HLT_" + std::to_string(i));
    }
    word = n % 2 ? "odd" : "even";
    strcpy(letters, word.c_str());
    strcpy(label.name, word.c_str());
    label.small[1] = n;
    tree.Fill();
    *polar_field = polar, *particles_field = particles, *names_field = names, *hits_field = hits, *word_field = word;
    writer->Fill();
    if (n == 3) writer->CommitCluster(), tree.FlushBaskets();
  }
  writer.reset();
  tree.Write();
}
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "classes.C")
        source.write_text(CLASSES)
        ROOT.gSystem.CompileMacro(str(source))  # vectors of classes are written only with a dictionary
        os.chdir(Path(__file__).parent)
        ROOT.gInterpreter.Declare(WRITER)
        ROOT.write_objects()


if __name__ == "__main__":
    main()
