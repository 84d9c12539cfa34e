#include <rkhsnet/diagnosis/data/folds.hpp>

#include "support/recordings.hpp"

namespace rkhsnet::test {
namespace {

Index samples_in(const Segments& segments) {
  Index count = 0;
  for (const Segment& segment : segments) count += segment.length();
  return count;
}

std::set<std::string> values_in(Recordings rows, const Segments& segments, std::string LabelledRecording::*field) {
  std::set<std::string> values;
  for (const Segment& segment : segments) values.insert(rows[segment.row].*field);
  return values;
}

/// No sample lies in two parts, and every part has every class.
void check_sound(Recordings rows, const Split& split) {
  std::set<std::pair<std::size_t, Index>> used;
  for (const Segments& part : {split.train, split.validation, split.test}) {
    CHECK(values_in(rows, part, &LabelledRecording::label).size() == labels_of(rows).size());
    for (const Segment& segment : part) {
      for (Index i = segment.start; i < segment.stop; ++i) used.emplace(segment.row, i);
    }
  }
  CHECK(std::ssize(used) == samples_in(split.train) + samples_in(split.validation) + samples_in(split.test));
}

void check_apart(Recordings rows, const Split& split, std::string LabelledRecording::*unit) {
  for (const std::string& held : values_in(rows, split.test, unit)) {
    CHECK_FALSE(values_in(rows, split.train, unit).contains(held));
    CHECK_FALSE(values_in(rows, split.validation, unit).contains(held));
  }
}

TEST_CASE("groups are held out whole, even where one has several classes") {
  auto rows = noise_rows({"a", "b", "c"}, 10, 100);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].group = concat("machine ", i % 5);
  std::set<std::set<std::string>> choices;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Split split = split_recordings(rows, 20, {}, seed);
    CHECK(split.test_rule == SplitRule::group);
    CHECK(split.validation_rule == SplitRule::group);
    CHECK(samples_in(split.test) == 600);
    check_sound(rows, split);
    check_apart(rows, split, &LabelledRecording::group);
    choices.insert(values_in(rows, split.test, &LabelledRecording::group));
  }
  CHECK(choices.size() > 2);
}

TEST_CASE("without groups, recordings are held out, and rows of one file stay together") {
  auto rows = noise_rows({"a", "b"}, 20, 100);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].source = concat("file ", i / 2);
  const Split split = split_recordings(rows, 20);
  CHECK(split.test_rule == SplitRule::recording);
  CHECK(samples_in(split.test) == 800);
  check_sound(rows, split);
  check_apart(rows, split, &LabelledRecording::source);
}

TEST_CASE("validation falls back to time when the test set has taken the spare recording") {
  const auto rows = noise_rows({"a", "b"}, 2, 200);
  const Split split = split_recordings(rows, 20);
  CHECK(split.test_rule == SplitRule::recording);
  CHECK(split.validation_rule == SplitRule::time);
  check_sound(rows, split);
  check_apart(rows, split, &LabelledRecording::source);
}

TEST_CASE("single recordings are split in time: training, then validation, then test") {
  const auto rows = noise_rows({"a", "b"}, 1, 1000);
  const Split split = split_recordings(rows, 50);
  CHECK(split.test_rule == SplitRule::time);
  CHECK(split.train.front() == Segment{0, 0, 650});
  CHECK(split.validation.front() == Segment{0, 650, 800});
  CHECK(split.test.front() == Segment{0, 800, 1000});
  check_sound(rows, split_recordings(rows, 333));
  CHECK_ERROR(split_recordings(rows, 334), "\"a\" has 1000, \"b\" has 1000");
  CHECK(split_recordings(rows, 50, {.test_fraction = 0}).test.empty());
  CHECK_ERROR(split_recordings(rows, 50, {.test_fraction = 0.9}), "add up to less than 1");
}

TEST_CASE("the random split can give the paper's 1000, 300 and 500 windows") {
  const auto rows = noise_rows({"a", "b", "c", "d", "e", "f"}, 1, 3000);
  const Split split = split_recordings(rows, 10, {SplitMethod::random, 500.0 / 1800, 300.0 / 1800});
  CHECK(split.train.size() == 1000);
  CHECK(split.validation.size() == 300);
  CHECK(split.test.size() == 500);
  CHECK(split.test.front().start < 300);
  check_sound(rows, split);
}

TEST_CASE("a test set is never taken from inside a group unless that is asked for") {
  auto rows = noise_rows({"a", "b"}, 3, 200);
  for (LabelledRecording& row : rows) row.group = row.label == "a" ? "only one" : row.source;
  CHECK_ERROR(split_recordings(rows, 20), "too few groups for each part to have one: \"a\" has 1");
  CHECK(split_recordings(rows, 20, {.method = SplitMethod::time}).test_rule == SplitRule::time);
  rows[4].group.clear();
  CHECK_ERROR(split_recordings(rows, 20), "b1 has no group");
  CHECK_ERROR(split_recordings(noise_rows({"a", "b"}, 1, 200), 20, {.method = SplitMethod::group}),
              "too few recordings");
}

TEST_CASE("a split by hand is kept, and the part that it leaves out comes from the training rows") {
  auto rows = noise_rows({"a", "b"}, 3, 200);
  for (LabelledRecording& row : rows) row.part = row.source.ends_with('1') ? Part::test : Part::train;
  const Split split = split_recordings(rows, 20);
  CHECK(split.test_rule == SplitRule::manual);
  CHECK(split.validation_rule == SplitRule::recording);
  CHECK(values_in(rows, split.test, &LabelledRecording::source) == std::set<std::string>{"a1", "b1"});
  check_sound(rows, split);
  for (LabelledRecording& row : rows) row.group = row.label;
  CHECK_ERROR(split_recordings(rows, 20), "puts the group \"a\" both in the test set and outside it");
}

TEST_CASE("folds share out the pool by the strictest rule that it allows, with every class in each") {
  for (const auto& [each, grouped, method, rule] : {std::tuple(6, true, SplitMethod::automatic, SplitRule::group),
                                                    std::tuple(6, false, SplitMethod::automatic, SplitRule::recording),
                                                    std::tuple(2, false, SplitMethod::automatic, SplitRule::time),
                                                    std::tuple(2, false, SplitMethod::random, SplitRule::random)}) {
    auto rows = noise_rows({"a", "b"}, each, 300);
    for (std::size_t i = 0; grouped && i < rows.size(); ++i) rows[i].group = concat(i / 2);
    const Folds folds = make_folds(rows, whole_rows(rows), 3, 20, method);
    CHECK(folds.rule == rule);
    REQUIRE(folds.parts.size() == 3);
    for (const Segments& part : folds.parts) CHECK(samples_in(part) == 200 * each);
    const Split as_split{folds.parts[0], folds.parts[1], folds.parts[2]};
    check_sound(rows, as_split);
    if (each == 6) check_apart(rows, as_split, grouped ? &LabelledRecording::group : &LabelledRecording::source);
    CHECK(samples_in(folds.without(1, rows, 10)) == 400 * each);
  }
  const auto rows = noise_rows({"a", "b"}, 1, 50);
  CHECK_ERROR(make_folds(rows, whole_rows(rows), 3, 20), "cannot make 3 folds");
}

TEST_CASE("a split that exists is found with any seed, and does not give the test the bulk of a class") {
  auto chained = noise_rows({"a", "b", "c"}, 2, 300);
  for (std::size_t i = 0; i < chained.size(); ++i) chained[i].group = concat((i + 1) / 2);  // {a} {a b} {b c} {c}
  auto uneven = noise_rows({"a", "b"}, 2, 2000);
  uneven[0].stop = uneven[3].stop = 100;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    check_apart(chained, split_recordings(chained, 20, {}, seed), &LabelledRecording::group);
    CHECK(samples_in(split_recordings(uneven, 80, {}, seed).test) == 200);
  }
}

TEST_CASE("a test set is not drawn from groups that also chose the epoch") {
  auto rows = noise_rows({"a", "b"}, 4, 200);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].group = concat(i / 2);
    rows[i].part = i % 2 == 0 ? Part::train : Part::validation;
  }
  CHECK_ERROR(split_recordings(rows, 20), "both in the test set and outside it");
}

TEST_CASE("a recording's noise follows the recording, and not its row") {
  const auto rows = noise_rows({"a", "b"}, 1, 2000);
  const auto noisy = [&](std::size_t first, std::size_t row) {
    return converted<double>(with_noise(std::span(rows).subspan(first), -40, 1)[row].samples());
  };
  CHECK(noisy(0, 1) == noisy(1, 0));
  CHECK(relative_error(noisy(0, 0), noisy(1, 0)) > 1.3);  // Unrelated noises differ by √2.
}

TEST_CASE("labels that differ only in their spelling are pointed out") {
  for (const char* other : {"Bague Usée", "bague_usée.", "bague use\u0301e"})
    CHECK(contains(check_recordings(noise_rows({"bague usée", other}, 1, 50)).at(0).text, "two classes"));
  CHECK(check_recordings(noise_rows({"1", "-1", "0.1", "01"}, 1, 50)).empty());
}

TEST_CASE("a range is refused exactly if it shares a sample with another, in whatever order they are listed") {
  const LabelledRecording whole = noise_rows({"a"}, 1, 100).front();
  const auto range = [&](Index start, Index stop) {
    LabelledRecording row = whole;
    row.start = start;
    row.stop = stop;
    return row;
  };
  for (Index start = 0; start < 100; start += 5) {
    for (Index stop = start + 5; stop <= 100; stop += 5) {
      const std::vector rows{range(70, 90), range(10, 20), range(40, 50), range(start, stop)};
      if (stop <= 10 || (start >= 20 && stop <= 40) || (start >= 50 && stop <= 70) || start >= 90) {
        CHECK_NOTHROW(check_recordings(rows));
      } else {
        CHECK_ERROR(check_recordings(rows), "two rows overlap");
      }
    }
  }
}

TEST_CASE("rows that repeat samples, or are too short, are refused") {
  auto rows = noise_rows({"a", "b"}, 1, 200);
  CHECK_ERROR(require_window_fits(rows, 201), "window of 201: a0 (200), b0 (200)");
  rows.push_back(rows[0]);
  rows[0].stop = 100;
  rows[2].start = 100;
  CHECK(check_recordings(rows).empty());
  rows[2].start = 99;
  CHECK_ERROR(check_recordings(rows), "overlap in samples 99 to 100 of a0");
  rows[2] = labelled("renamed", "a", rows[1].recording->channels[0].samples);
  CHECK_ERROR(check_recordings(rows), "renamed is a copy of b0");
  rows[2] = labelled("dead", "a", std::vector<double>(50));
  CHECK(check_recordings(rows) == Remarks{{"dead is flat"}});
  std::vector<double> coded(2000, 0.5);
  for (std::size_t i = 0; i < coded.size(); ++i) coded[i] = i == 700 ? -9999 : std::sin(static_cast<double>(i));
  CHECK(defect_of(coded) == "marred by a lone spike");
  std::fill(coded.begin() + 500, coded.begin() + 1500, 0);
  CHECK(defect_of(coded) == "flat in part");
  rows[2].stop = 51;
  CHECK_ERROR(check_recordings(rows), "dead has 50 samples");
}

}  // namespace
}  // namespace rkhsnet::test
