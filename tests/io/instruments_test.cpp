// Files in the layouts of loggers and instruments. The expected values are those that a person reads in each.

#include <fstream>
#include <rkhsnet/io/recording_file.hpp>
#include <rkhsnet/io/sample_feed.hpp>

#include "support/files.hpp"
#include "support/remedy.hpp"

namespace rkhsnet::test {
namespace {

Recording instrument(const std::string& name, const ReadOptions& options = {}) {
  return read_all_channels(fixture("instruments/" + name), options);
}

struct Expected {
  std::string file;
  std::string names;
  Index length;
  double first;  ///< Of the last channel.
  std::optional<double> rate{};
  ReadOptions options{};
};

const std::vector<Expected> text_files{
    {"rising-second-column.csv", "temp accel", 40, -0.1604, 100},
    {"run-up-rpm.csv", "rpm accel", 40, -0.1604},
    {"lvm-time-per-channel.lvm", "drive fan", 6, -0.2649, 51200},
    {"lvm-uneven-times.lvm", "drive fan", 40, -0.2649, 39 / 4.117015},
    {"pico-us-1252.csv", "Channel A", 40, -0.1604},
    {"pico-us-1252.csv", "Channel A", 40, -0.1604, 80000, {.encoding = "windows-1252"}},
    {"pico-us-1252.csv", "Channel A", 40, -0.1604, 80000, {.time_unit = TimeUnit::us}},
    {"chinese-ms-utf8.csv", "加速度(g)", 40, -0.1604, 8000},
    {"epoch-ms.csv", "X Y Z", 40, -0.0497, 100},
    {"time-last-column.csv", "accel", 40, 0.0824, 12800},
    {"micros-rollover.csv", "ax", 40, -0.1604, 1000},
    {"scope-start-increment.csv", "CH1 CH2", 40, -0.2649, 10000},
    {"logger-semicolon-header.csv", "Ax Ay Az", 40, -149, 400},
    {"logger-closing-comment.csv", "Ax Ay Az", 40, -149, 400},
    {"serial-monitor-arrow.txt", "3 4 5", 40, -0.0497, 100, {.separator = "comma+space"}},
    {"pandas-header.csv", "1 2", 6, 9.797},
    {"title-one-column.csv", "accel", 40, 0.1257},
    {"first-row-longer.csv", "2 3 4", 40, -0.0497, 20000, {.channel = "2,3,4"}},
    {"scope-settings-beside-data.csv", "5", 40, -0.1604, 5000},
    {"serial-cut-last-line.csv", "ax ay az", 40, -0.0497},
    {"utf16.txt", "accel", 40, -0.1604, 2000, {.encoding = "utf-16"}},
    {"windows-1252-names.csv", "Lüfter [m/s²] Gehäuse [m/s²]", 40, -0.2649, 2000, {.encoding = "windows-1252"}}};

TEST_CASE("an instrument's table gives its channels and rate, as a file and as a stream") {
  for (const Expected& expected : text_files) {
    CAPTURE(expected.file);
    const Recording recording = instrument(expected.file, expected.options);
    CHECK(join(recording.names(), " ") == expected.names);
    CHECK(recording.length() == expected.length);
    CHECK(recording.channels.back().samples.front() == expected.first);
    CHECK(recording.rate.value_or(0) == doctest::Approx(expected.rate.value_or(0)));

    std::ifstream in(fixture("instruments/" + expected.file), std::ios::binary);
    SampleFeed feed(in, SampleFormat::text, std::ssize(recording.channels), expected.options);
    std::vector<double> last;
    for (auto frame = feed.next(); !frame.empty(); frame = feed.next()) last.push_back(frame.back());
    CHECK(last == recording.channels.back().samples);
    CHECK(feed.names() == recording.names());
    CHECK(feed.description().rate == recording.rate);
  }
}

TEST_CASE("a long stream gives every row of its file, with any line ending and encoding") {
  std::string text = "Time (ms);x\r";
  for (int i = 0; i < 70000; ++i) text += concat(i, ';', i % 97, ",5", i % 3 == 0 ? "\r" : i % 3 == 1 ? "\n" : "\r\n");
  text += "70000;NaN\n70001;";
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide += concat(c, '\0');
  for (const auto& [bytes, encoding] : {std::pair(text, ""), {wide, "utf-16"}}) {
    std::istringstream in(bytes);
    SampleFeed feed(in, SampleFormat::text, 1, {.encoding = encoding});
    int right = 0;
    for (int i = 0; i < 70000; ++i) right += feed.next()[0] == i % 97 + 0.5 ? 1 : 0;
    CHECK(right == 70000);
    CHECK(std::isnan(feed.next()[0]));
    CHECK(feed.next().empty());
    CHECK(feed.description().rate == 1000);
    CHECK(join(feed.take_remarks(), "; ") ==
          "line 70002, column 2: \"NaN\" is not a finite number; its last line, 70003, is cut short, and is left out");
  }
}

TEST_CASE("a file that is open to doubt says what would settle it") {
  CHECK_REMEDY(instrument("serial-monitor-arrow.txt"), separator);
  CHECK_REMEDY(instrument("id-comma-then-semicolons.csv"), separator);
  CHECK_REMEDY(instrument("id-comma-then-semicolons.csv", {.channel = "1"}), separator);
  CHECK_REMEDY(instrument("first-row-longer.csv"), channel);
  CHECK_REMEDY(instrument("utf16.txt"), encoding);
  CHECK_REMEDY(choose_channels(instrument("windows-1252-names.csv"), "Lüfter*"), encoding);
  CHECK_REMEDY(instrument("label-first-window-per-row.tsv"), window_per_row);
  CHECK_REMEDY(instrument("windows-3d.npy"), window_per_row);
  CHECK(instrument("pico-us-1252.csv").remarks.at(0).remedy == Remedy::encoding);
  CHECK(instrument("pico-us-1252.csv").remarks.at(1).remedy == Remedy::time_unit);
  CHECK(contains(instrument("serial-cut-last-line.csv").remarks.at(0).text, "42, is cut short"));
  CHECK_ERROR(instrument("leading-na.csv"), "line 2, column 2: \"n/a\"");
  CHECK_ERROR(instrument("overload-sentinel.csv"), "line 12, column 2: \"9.99999999e+37\" is an instrument's overload");
  CHECK_ERROR(instrument("utf16.txt", {.encoding = "utf-17"}), "\"utf-17\" is not known");
  CHECK_ERROR(instrument("wav-24-in-32.wav"), "24 bits lie in frames of 4 bytes");
  CHECK_ERROR(instrument("waveform.tdms"), "TDMS file; convert it");
  CHECK_ERROR(instrument("time-history.uff"), "(UFF) file; convert it");
  CHECK_ERROR(parse_text("PAR1\x15"), "Parquet file; convert it");
  CHECK(parse_text("    -1\n    58\n     3\n").length() == 3);
}

TEST_CASE("sound from a pipe or with a tag, and MAT and HDF5 files, give their signals and rates") {
  for (const char* name : {"piped-from-sox.wav", "id3-tag.flac"}) CHECK(instrument(name).length() == 6000);
  CHECK(instrument("mat-tinterval.mat").rate == 10000);
  const Recording array = instrument("mat-named-struct-array.mat");
  CHECK(choose_channels(array, "vibration_1").rate == 64000);
  CHECK(choose_channels(array, "vibration_1").checksum() == choose_channels(array, "*Y(3).Data").checksum());
  const Recording plain = instrument("plain.h5");
  CHECK(plain.rate == 2000);
  CHECK(plain.channels.size() == 3);
  CHECK(choose_channels(plain, "vibration_data:2").channels[0].samples.at(1) == 0.8003);
}

TEST_CASE("rows are windows through an option, and a label is never a sample") {
  const Recording rows = instrument("label-first-window-per-row.tsv", {.label_column = "1"});
  CHECK(join(rows.labels) == "1, 7, 1");
  CHECK(rows.channels.at(0).window == 48);
  CHECK(rows.channels[0].samples.at(48) == 0.0438);
  CHECK(instrument("id-comma-then-semicolons.csv", {.separator = ",;", .label_column = "1"}).checksum() ==
        rows.checksum());
  const Recording array = instrument("windows-3d.npy", {.window_per_row = true});
  CHECK(array.channels.size() == 2);
  CHECK(array.channels[1].window == 32);
  CHECK(array.length() == 96);
}

}  // namespace
}  // namespace rkhsnet::test
