#include <rkhsnet/diagnosis/simulate/rigs.hpp>
#include <rkhsnet/io/recording_file.hpp>

#include "support/program.hpp"

namespace rkhsnet::test {
namespace {

/// With a folder of two simulated recordings at 1,750 rpm.
struct PumpFolder : Shell {
  PumpFolder() {
    std::filesystem::create_directory(scratch / "pumps");
    Random random(0);
    for (const auto& [name, fault] : {std::pair("a.wav", BearingFault::none), {"b.wav", BearingFault::outer_race}})
      write_recording(scratch / "pumps" / name, simulate_bearing({.fault = fault, .rpm = 1750}, random), 24000);
  }
};

constexpr std::string_view type_6205 = " --rpm 1800 --geometry 9,7.94,39.04";

TEST_CASE_FIXTURE(PumpFolder, "diagnose takes files, a folder or a manifest, and prints text, JSON or CSV") {
  const nlohmann::json list = json(concat("diagnose pumps --unit g --report page.html", type_6205));
  REQUIRE(list.size() == 2);
  CHECK(list[0]["fault"] == "none");
  CHECK(list[0]["strength"] == "none");
  CHECK(list[1]["file"] == "pumps/b.wav");
  CHECK(list[1]["fault"] == "outer");
  CHECK(list[1]["strength"] == "clear");
  CHECK(list[1]["scores"].size() == 4);
  CHECK(list[1]["rpm"] == doctest::Approx(1750).epsilon(0.003));
  CHECK(contains(read_file(scratch / "page.html"), "mm/s"));
  CHECK(json(concat("diagnose pumps/a.wav pumps/b.wav --unit g --threads 1", type_6205)) == list);
  CHECK(contains(run(concat("diagnose pumps/b.wav", type_6205)).out, "There is a clear fault on the outer race"));
  CHECK(contains(run(concat("diagnose pumps --csv", type_6205)).out, ",outer,clear,"));
  CHECK(json("diagnose pumps/b.wav --rpm 1800")[0]["findings"][0]["order"] == doctest::Approx(3.585).epsilon(0.005));

  // A row's own speed and orders go before the options, and a manifest in a folder is no recording.
  write_file(scratch / "pumps/list.csv",
             "Pump survey\npath,rpm,bpfo,bpfi,bsf,ftf,stop\nb.wav,1750,3.585,5.415,2.357,0.398,24000\na.wav,,,,,,\n");
  const nlohmann::json listed = json("diagnose pumps/list.csv --rpm 900 --orders 7.092,8.908,4.197,0.443");
  CHECK(listed[0]["fault"] == "outer");
  CHECK(listed[1]["rpm"] < 1000);
  CHECK(json(concat("diagnose pumps", type_6205)).size() == 2);
}

TEST_CASE_FIXTURE(PumpFolder, "diagnose names each file that fails, and still gives the others") {
  write_file(scratch / "pumps/c.txt", "1\n2\n3\n");
  const Outcome outcome = run(concat("diagnose pumps missing.wav --json --report page.html", type_6205));
  CHECK(outcome.status == 1);
  CHECK(nlohmann::json::parse(outcome.out).size() == 2);
  CHECK(contains(outcome.err, "2 of 4 recordings could not be diagnosed"));
  CHECK(contains(outcome.err, "c.txt: it gives no sample rate; give --rate"));
  CHECK(contains(read_file(scratch / "page.html"), "Not diagnosed: missing.wav"));

  check_fails(2, "diagnose pumps/a.wav", "give --rpm");
  check_fails(2, "diagnose pumps/a.wav --rpm 1800 --geometry 9,39.04,7.94", "pitch diameter");
  check_fails(2, "diagnose pumps/a.wav --rpm 1800 --geometry 9,7.94", "--geometry takes");
  check_fails(2, concat("diagnose pumps/a.wav --orders 3.585,5.415,2.357,0.398", type_6205), "either");
  check_fails(1, "diagnose pumps/a.wav --rpm 30", "which take 20 s");
  write_file(scratch / "list.csv", "path,rpm,bpfo\npumps/a.wav,1750,3.585\n");
  check_fails(1, "diagnose list.csv", "line 2 of the manifest: it needs all of bpfo");
}

TEST_CASE_FIXTURE(Shell, "real faults are named with no training, and healthy bearings have no clear one" *
                             doctest::test_suite("slow") * doctest::skip(no_external_data())) {
  const auto check = [&](const std::string& manifest, const std::string& options, std::string_view fault) {
    for (const nlohmann::json& one : json(concat("diagnose ", external("data/" + manifest), ' ', options))) {
      INFO(one.dump());
      CHECK((one["strength"] == "clear" ? one["fault"].get<std::string>() : "") == fault);
    }
  };
  for (const std::string part : {"inner", "outer"}) {
    check("cwru-12k.csv", "--geometry 9,7.94,39.04 --where size=007,021,location=" + part, part);
    check("cwru-fan.csv", "--where clear=yes,label=" + part, part);
    check("hit.csv", "--where label=" + part, part);
  }
  for (const char* manifest : {"cwru-healthy.csv", "hit.csv", "uestc.csv"})
    check(manifest, "--where label=healthy", "");
  for (const auto& [label, order] : {std::pair("outer", 3.0), {"inner", 4.9}}) {
    for (const nlohmann::json& one : json(concat("diagnose ", external("data/uestc.csv"), " --where label=", label)))
      CHECK(std::abs(one["findings"][0]["order"].get<double>() - order) < 0.1);
  }
}

}  // namespace
}  // namespace rkhsnet::test
