#include <rkhsnet/io/labelled_data.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace rkhsnet::test {
namespace {

struct ManifestFolder {
  Scratch scratch;

  ManifestFolder() {
    scratch.write("é/one.csv", "a,b\n5,1\n3,7\n8,2\n");
    scratch.write("two.csv", "4\n9\n6\n");
  }

  [[nodiscard]] std::vector<LabelledRecording> load(const std::string& text,
                                                    const DataSelection& selection = {}) const {
    return load_recordings(read_manifest(scratch.write("manifest.csv", text)), selection);
  }
};

TEST_CASE_FIXTURE(ManifestFolder, "a manifest gives the same rows however it was saved") {
  for (const std::string text : {
           "path,label,rate,channel,start,stop,rpm\né/one.csv,\"007, \"\"bad\"\"\",1200.5,b,1,3,1797\ntwo.csv,-1\n",
           "\xEF\xBB\xBFMy rig;;\r\n Path ;LABEL;Rate;Channel;Start;Stop;RPM;\r\né\\one.csv;007, "
           "\"bad\";1200,5;2;1,0;3;1797;\r\n;;;\r\ntwo.csv;-1;;;;;\r\n",
           "label\tpath\trpm\tstop\tstart\tchannel\trate\n007, "
           "\"bad\"\t./é/one.csv\t1797\t3\t1\tb*\t1.2005e3\n\n-1\ttwo.csv",
       }) {
    CAPTURE(text);
    const auto rows = load(text);
    REQUIRE(rows.size() == 2);
    CHECK(rows[0].label == "007, \"bad\"");
    CHECK(converted<double>(rows[0].samples()) == std::vector<double>{7, 2});
    CHECK(rows[0].recording->rate == 1200.5);
    CHECK(rows[0].rpm == 1797);
    CHECK(rows[1].label == "-1");
    CHECK(rows[1].length() == 3);
    CHECK_FALSE(rows[1].recording->rate);
  }
}

TEST_CASE_FIXTURE(ManifestFolder, "any column can be the label or the group, or select rows") {
  const std::string text =
      "path,channel,Load,size,split\né/one.csv,a,0,s,train\n./é/one.csv,b,1,m,Test\ntwo.csv,,2,m,train\n";
  const auto rows = load(text, {.label = "size", .group = "LOAD", .where = {{"load", {"0", "1"}}}});
  REQUIRE(rows.size() == 2);
  CHECK(rows[1].label == "m");
  CHECK(rows[1].group == "1");
  CHECK(rows[1].part == Part::test);
  CHECK(rows[0].source == rows[1].source);
  CHECK(load("path,label,group\ntwo.csv,a,Pump\ntwo.csv,A,pump\n")[1].group == "Pump");
  CHECK_ERROR(load(text), "no column \"label\"; its columns are path, channel, load");
  CHECK_ERROR(load(text, {.label = "size", .where = {{"load", {"0", "3"}}}}),
              "no row has load=3; its values are 0, 1, 2");
}

TEST_CASE_FIXTURE(ManifestFolder, "a no-break space makes no other label or group") {
  for (const std::string space : {"\u00A0", "\u2007", "\u202F"}) {
    const auto rows = load(concat("path,label,group\ntwo.csv,outer race,Pump", space, "1\ntwo.csv,outer", space,
                                  "race,pump 1\ntwo.csv,outerrace,pump1\n"));
    CHECK(rows[1].label == "outer race");
    CHECK(rows[1].group == rows[0].group);
    CHECK(rows[2].label == "outerrace");
    CHECK(rows[2].group == "pump1");
  }
}

TEST_CASE_FIXTURE(ManifestFolder, "a manifest's mistakes are named") {
  const auto missing = [&] { return load("path,label\nx.wav,a\né/one.csv,a\ny.wav,b\n"); };
  CHECK_ERROR(missing(), "x.wav");
  CHECK_ERROR(missing(), "y.wav");
  CHECK_ERROR(load("file,label\ntwo.csv,a\n"), "not a manifest");
  CHECK_ERROR(load("path,label\n"), "lists no recordings");
  CHECK_ERROR(load("path,label,Label\ntwo.csv,a,b\n"), "two columns are named");
  CHECK_ERROR(load("path,label\ntwo.csv,a,b\n"), "line 2 has 3 cells");
  CHECK_ERROR(load("path,label\ntwo.csv,\n"), "line 2 of the manifest: it has no label");
  CHECK_ERROR(load("path,label\ntwo.csv,d\xE9"
                   "faut\n"),
              "line 2 is not UTF-8");
  CHECK_ERROR(load("path,label\ntwo.csv,\xED\xA4\x96\n"), "line 2 is not UTF-8");
  CHECK_ERROR(load("path,label,rate\ntwo.csv,a,12 kHz\n"), "rate must be a number");
  CHECK_ERROR(load("path;label;rate\ntwo.csv;a;12.000\n"), "thousands separator");
  CHECK_ERROR(load("path,label,stop\ntwo.csv,a,4\n"), "has 3 samples");
  CHECK_ERROR(load("path,label,start\ntwo.csv,a,0.5\n"), "whole number");
  CHECK_ERROR(load("path,label,split\ntwo.csv,a,dev\n"), "split must be one of");
  CHECK_ERROR(load("path,label\né/one.csv,a\n"), "2 signals");
}

TEST_CASE_FIXTURE(ManifestFolder, "a folder stands for a manifest, with its sub-folders as the classes") {
  scratch.write("worn/day\\1/x.txt", "1\n0\n");
  scratch.write("worn/.DS_Store", "junk");
  const auto rows = load_recordings(read_manifest(scratch.path()), {.reading = {"1", 50}});
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].label == "worn");
  CHECK(rows[1].label == "é");
  CHECK(rows[1].recording->rate == 50);
  CHECK_ERROR(read_manifest(scratch / "é"), "no sub-folders");
}

}  // namespace
}  // namespace rkhsnet::test
