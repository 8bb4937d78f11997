"""Writes the files in this folder, and `expected.json`: the values that ROOT itself reads back from them.

uproot cannot write these layouts. Run it with a Python that has ROOT (6.38 wrote the present files):

    python tests/files/written_by_root/write.py
"""

import json
import os
import tempfile
from pathlib import Path

import ROOT

CLASSES = """
#include <RtypesCore.h>
#include <vector>
struct Track {
  Double32_t plain;
  Double32_t ranged;      //[0,100,12]
  Double32_t angle;       //[-pi,twopi,16]
  Double32_t rounded;     //[0,0,8]
  Double32_t wide;        //[0,0,20]
  Double32_t pair[2];     //[-30,30,10]
  Float16_t half;
  Float16_t half_ranged;  //[0,100]
};
struct Vertex {
  int n;
  Double32_t* counted;    //[n][0,100,12]
  Double32_t z;           //[-50,50,12]
};
#ifdef __ROOTCLING__
#pragma link C++ class Track+;
#pragma link C++ class Vertex+;
#pragma link C++ class std::vector<Track>+;
#endif
"""

WRITERS = """
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>

void write_packed() {
  TFile file("packed.root", "recreate");
  TTree tree("Events", "");
  int n;
  Double32_t one, fixed[2], list[3], plain_list[3], rounded_list[3];
  Float16_t half, half_fixed[2], half_list[3], plain_half_list[3];
  Track track;
  std::vector<Track> tracks;
  Double32_t counted[3];
  Vertex vertex{0, counted, 0};
  tree.Branch("n", &n);
  tree.Branch("one", &one, "one/d[-5,100,32]");
  tree.Branch("fixed", fixed, "fixed[2]/d[0,100,20]");
  tree.Branch("list", list, "list[n]/d[0,100,20]");
  tree.Branch("plain_list", plain_list, "plain_list[n]/d");
  tree.Branch("rounded_list", rounded_list, "rounded_list[n]/d[0,0,10]");
  tree.Branch("half", &half, "half/f[-5,100,16]");
  tree.Branch("half_fixed", half_fixed, "half_fixed[2]/f[0,100,12]");
  tree.Branch("half_list", half_list, "half_list[n]/f[0,100,12]");
  tree.Branch("plain_half_list", plain_half_list, "plain_half_list[n]/f");
  tree.Branch("track.", &track);
  tree.Branch("tracks", &tracks);
  tree.Branch("vertex.", &vertex);
  tree.Branch("unsplit", &track, 32000, 0);
  for (int entry = 0; entry < 5; entry++) {
    double x = 1.37 + 7.1 * entry;
    n = vertex.n = entry % 4;
    one = half = vertex.z = x - 3;
    for (int i = 0; i < 2; i++) fixed[i] = half_fixed[i] = x + i;
    track = Track{x, x, x / 10 - 2, -x, x, {-x, x / 2}, float(-x), float(x)};
    tracks.assign(n, track);
    for (int i = 0; i < n; i++) {
      list[i] = plain_list[i] = half_list[i] = counted[i] = x + i;
      rounded_list[i] = plain_half_list[i] = i - x;
    }
    tree.Fill();
  }
  tree.Write();
}

void write_irregular() {
  TFile file("irregular.root", "recreate");
  TTree tree("Events", "");
  float first, second, late;
  int n, grid[2][2] = {{1, 2}, {3, 4}};
  struct { Double32_t a; double b; } mixed{1.5, 2.5};
  tree.Branch("met", &first, "met/F");
  tree.Branch("met", &second, "met/F");
  tree.Branch("n", &n);
  tree.Branch("grid", grid, "grid[n][2]/I");
  tree.Branch("mixed", &mixed, "a/d[0,10,8]:b/D");
  for (int entry = 0; entry < 6; entry++) {
    if (entry == 4) tree.Branch("late", &late, "late/F");
    first = late = entry;
    second = -entry;
    n = entry % 3;
    tree.Fill();
  }
  tree.Write();

  TTree plain("plain", "");
  plain.Branch("met", &first, "met/F");
  plain.Branch("met", &second, "met/F");
  for (int entry = 0; entry < 6; entry++) {
    if (entry == 4) plain.Branch("late", &late, "late/F");
    first = late = entry;
    second = -entry;
    plain.Fill();
  }
  plain.Write();

  TTree aliased("aliased", "");
  aliased.Branch("bit", &n);
  aliased.SetAlias("fired", "bit>0");
  for (n = 0; n < 6; n++) aliased.Fill();
  aliased.Write();
}

void write_rntuple() {
  auto model = ROOT::RNTupleModel::Create();
  auto small = model->MakeField<std::int16_t>("i16");
  auto medium = model->MakeField<std::int32_t>("i32");
  auto large = model->MakeField<std::int64_t>("i64");
  auto natural = model->MakeField<std::uint32_t>("u32");
  auto single = model->MakeField<float>("f32");
  auto twice = model->MakeField<double>("f64");
  auto bit = model->MakeField<bool>("bit");
  auto list = model->MakeField<std::vector<std::int32_t>>("list");
  auto maybe_list = model->MakeField<std::optional<std::vector<float>>>("maybe_list");
  auto maybe = model->MakeField<std::optional<std::int32_t>>("maybe");
  auto fixed = model->MakeField<std::array<float, 2>>("fixed");
  ROOT::RNTupleWriteOptions options;  // compressed, so that columns are split, zigzag and delta encoded
  options.SetInitialUnzippedPageSize(64);
  options.SetMaxUnzippedPageSize(64);  // several pages in each cluster
  auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", "encodings.root", options);
  for (int entry = 0; entry < 50; entry++) {
    int sign = entry % 2 ? -1 : 1;
    *small = sign * 300 * entry;
    *medium = sign * 70001 * entry;
    *large = sign * 5000000001LL * entry;
    *natural = 4000000000u + entry;
    *single = sign * 0.25 * entry;
    *twice = sign * 0.1 * entry;
    *bit = entry % 3 == 0;
    list->clear();
    for (int i = 0; i < entry % 4; i++) list->push_back(sign * entry + i);
    *maybe_list = std::nullopt;
    if (entry % 3 == 1) *maybe_list = std::vector<float>(entry % 4, entry);
    *maybe = std::nullopt;
    if (entry % 2) *maybe = -entry;
    *fixed = {1.f * entry, -1.f * entry};
    writer->Fill();
    if (entry == 29) writer->CommitCluster();
  }
}
"""

TRACK_MEMBERS = ["plain", "ranged", "angle", "rounded", "wide", "half", "half_ranged"]
NUMBERS = ["one", "half", "vertex.z", *(f"track.{member}" for member in TRACK_MEMBERS)]
LISTS = ["fixed", "list", "plain_list", "rounded_list", "half_fixed", "half_list", "plain_half_list"]
LISTS += ["track.pair", "vertex.counted", *(f"tracks.{member}" for member in TRACK_MEMBERS)]


def read_back(tree, name):
    """A list of values for each entry."""
    rows = []
    for entry in range(tree.GetEntries()):
        count = tree.Draw(name, "", "goff", 1, entry)
        rows.append([tree.GetV1()[index] for index in range(count)])
    return rows


def main():
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "classes.C")
        source.write_text(CLASSES)
        ROOT.gSystem.CompileMacro(str(source))  # a vector of Tracks is split only with a dictionary
    os.chdir(Path(__file__).parent)
    ROOT.gInterpreter.Declare(WRITERS)
    ROOT.write_packed()
    ROOT.write_irregular()
    ROOT.write_rntuple()

    with ROOT.TFile("packed.root") as file:
        expected = {name: read_back(file["Events"], name) for name in LISTS}
        for name in NUMBERS:
            expected[name] = [row[0] for row in read_back(file["Events"], name)]
    lines = [f" {json.dumps(name)}: {json.dumps(values)}" for name, values in expected.items()]
    Path("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
