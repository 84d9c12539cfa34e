#include <rkhsnet/io/manifest.hpp>
#include <sstream>

#include "support/cutting_server.hpp"
#include "support/program.hpp"

namespace rkhsnet::test {
namespace {

struct Mirror : Shell {
  /// Runs the download script against the folder `mirror`.
  [[nodiscard]] Outcome fetch(const std::string& variables = "") const {
    const std::filesystem::path script = fixture("../../examples/papers/fetch_cwru.sh");
    return execute(concat(variables, " CWRU_URL=file://", scratch / "mirror", " bash ", script, " data"));
  }
};

TEST_CASE_FIXTURE(Mirror, "the download keeps only files with the right checksum, and goes on where it stopped") {
  // The SHA-256 of "abc" is the standard's own example.
  const std::string sum = " ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\n";
  scratch.write("list", "# a comment\n1 48 healthy - 0 1796" + sum + "2 12 ball 007 1 1772" + sum +
                            "3 12 outer 014 1 1774 - fan 3 yes\n");
  scratch.write("mirror/3.mat", "<html>Not found</html>");
  scratch.write("mirror/1.mat", "abc");
  CHECK(contains(fetch("CWRU_FILES=list").err, "Could not download"));
  scratch.write("mirror/2.mat", "<html>Not found</html>");
  const Outcome wrong = fetch("CWRU_FILES=list");
  CHECK(wrong.status == 1);
  CHECK(contains(wrong.err, "wrong checksum"));
  CHECK(std::filesystem::is_empty(scratch / "data/cwru12"));
  CHECK_FALSE(std::filesystem::exists(scratch / "data/cwru-12k.csv"));

  std::filesystem::rename(scratch / "mirror/1.mat", scratch / "mirror/2.mat");
  scratch.write("data/cwru-10.csv", "mine");
  CHECK(contains(fetch("CWRU_FILES=list").err, "3.mat has the wrong checksum or content"));
  scratch.write("mirror/3.mat", "MATLAB 5.0");
  CHECK(fetch("CWRU_FILES=list").status == 0);
  CHECK(read_file(scratch / "data/cwru-10.csv") == "mine");
  CHECK(read_file(scratch / "data/cwru-12k.csv") ==
        "path,label,rate,channel,rpm,location,size,load\ncwru12/2.mat,ball-007,12000,*_DE_time,1772,ball,007,1\n");
}

TEST_CASE_FIXTURE(Mirror, "a download that is cut goes on from its last byte") {
  const std::string content = "MATLAB 5.0 and then 25 more bytes..";
  scratch.write("list", "3 12 outer 014 1 1774 - fan 3 yes\n");
  const auto fetch_from = [&](const CuttingServer& server) {
    return execute(concat("no_proxy=127.0.0.1 CWRU_FILES=list CWRU_URL=", server.url(), " bash ",
                          fixture("../../examples/papers/fetch_cwru.sh"), " data"));
  };
  SUBCASE("in one run") { CHECK(fetch_from(CuttingServer(content, {4, 9, 1, 7, 6, 8})).status == 0); }
  SUBCASE("in the next run") {
    CHECK(contains(fetch_from(CuttingServer(content, {20, 0})).err, "Could not download"));
    CHECK_FALSE(std::filesystem::exists(scratch / "data/cwru12/3.mat"));
    CHECK(fetch_from(CuttingServer(content, {15})).status == 0);
  }
  SUBCASE("or from the first, if the server cannot resume") {
    CHECK(fetch_from(CuttingServer(content, {20, 35, 35}, false)).status == 0);
  }
  CHECK(read_file(scratch / "data/cwru12/3.mat") == content);
}

TEST_CASE_FIXTURE(Mirror, "the real files pass their checksums, and give the usual manifests" *
                              doctest::test_suite("slow") * doctest::skip(no_external_data())) {
  std::filesystem::create_directory(scratch / "mirror");
  for (const std::string folder : {"data/cwru12", "data/cwru48"}) {
    for (const auto& file : std::filesystem::directory_iterator(external(folder))) {
      std::filesystem::create_symlink(std::filesystem::absolute(file), scratch / "mirror" / file.path().filename());
    }
  }
  // Stand-ins take the place of the files that are not at hand as originals.
  std::string list;
  std::istringstream lines(read_file(fixture("../../examples/papers/cwru_files.txt")));
  for (std::string line; std::getline(lines, line);) {
    const std::string name = concat("mirror/", line.substr(0, line.find(' ')), ".mat");
    const bool unchecked = contains(line, " - fan ");
    if (unchecked) scratch.write(name, "MATLAB 5.0");
    if (std::filesystem::exists(scratch / name)) list += line + '\n';
  }
  scratch.write("list", list);
  REQUIRE(fetch("CWRU_FILES=list").status == 0);
  for (const std::string name : {"data/cwru-paper.csv", "data/cwru-12k.csv", "data/cwru-10.csv"}) {
    CHECK(format_manifest(read_manifest(scratch / name)) == format_manifest(read_manifest(external(name))));
  }
  Manifest fan = read_manifest(scratch / "data/cwru-fan.csv");
  const Manifest expected = read_manifest(external("data/cwru-fan.csv"));
  fan.columns = expected.columns;
  for (Manifest::Row& row : fan.rows) row.cells["path"] = concat("cwru-fan/", fan.path_of(row).stem().string(), ".npy");
  CHECK(format_manifest(fan) == format_manifest(expected));
  CHECK(json("inspect data/cwru-healthy.csv --where end=fan")["classes"][0]["samples"] == 243938);
}

}  // namespace
}  // namespace rkhsnet::test
