#include <rkhsnet/diagnosis/simulate/rigs.hpp>
#include <rkhsnet/diagnosis/training.hpp>

#include "support/recordings.hpp"

namespace rkhsnet::test {
namespace {

/// Some of a row's samples, times `gain`, plus an offset, and rounded to multiples of `step`.
LabelledRecording copy_of(const LabelledRecording& row, Index start, Index count, double gain = 1,
                          double step = 1e-12) {
  std::vector<double> samples;
  for (const double sample : row.samples().subspan(to_size(start), to_size(count)))
    samples.push_back(step * std::round((gain * sample + 3) / step));
  return labelled("copy of " + row.source, row.label, samples, row.recording->rate);
}

std::vector<LabelledRecording> marked_rows(Recordings rows) {
  Remarks remarks;
  return with_copies_marked(rows, remarks);
}

TEST_CASE("a copy is found where it lies, however it was trimmed, rescaled and rounded") {
  for (const LabelledRecording& row : simulate_bearing_rig({.bearings = 1, .seconds = 0.5})) {
    const double deviation = level_of(row.samples()).deviation;
    for (const double gain : {1.0, -9.81, 1e-3}) {
      for (const double levels : {1e9, 1000.0, 100.0, 20.0}) {
        CAPTURE(concat(row.label, ' ', gain, ' ', levels));
        const auto rows =
            marked_rows(std::vector{row, copy_of(row, 1237, 2048, gain, std::abs(gain) * deviation / levels)});
        REQUIRE(rows[1].overlap);
        CHECK(rows[1].overlap->set == 0);
        CHECK(rows[1].overlap->offset == 1237);
      }
    }
  }
  const auto short_rows = noise_rows({"a"}, 2, 48);
  const auto rows = marked_rows(std::vector{short_rows[0], short_rows[1], copy_of(short_rows[1], 0, 48, 2, 1e-4)});
  CHECK_FALSE(rows[0].overlap);
  CHECK(rows[2].overlap.value().set == 1);
}

TEST_CASE("recordings of a steady machine are not copies, even in the same phase") {
  Random random(1);
  for (const double period : {7.0, 50.0, 133.7}) {
    for (const auto& [noise, step] : {std::pair(0.1, 1e-12), {0.003, 1e-12}, {0.02, 0.01}}) {
      std::vector<LabelledRecording> rows;
      for (int i = 0; i < 40; ++i) {
        std::vector<double> samples = normal_values(i % 2 == 0 ? 4000 : 300, random);
        for (std::size_t t = 0; t < samples.size(); ++t) {
          const double phase = std::fmod(static_cast<double>(t), period);
          samples[t] = step * std::round((noise * samples[t] + std::exp(-phase / 9) * std::sin(phase)) / step);
        }
        rows.push_back(labelled(concat(i), "a", samples));
      }
      CAPTURE(concat(period, ' ', noise));
      CHECK(std::ranges::none_of(marked_rows(rows),
                                 [](const LabelledRecording& row) { return row.overlap.has_value(); }));
    }
  }
}

TEST_CASE("no split puts a copy's samples on another side than the original's") {
  std::vector<LabelledRecording> rows = noise_rows({"a", "b"}, 4, 6000);
  for (std::size_t i = 0; i < 8; ++i) rows.push_back(copy_of(rows[i], 500, 3000, 2, 1e-3));
  const auto check_apart = [&](const SplitOptions& options) {
    const Split split = prepare_data(rows, {.window = 256, .split = options}).split;
    std::map<std::pair<std::size_t, Index>, const Segments*> sides;
    Index crossing = 0;
    for (const Segments* part : {&split.train, &split.validation, &split.test}) {
      CHECK_FALSE(part->empty());
      for (const Segment& segment : *part) {
        for (Index t = segment.start; t < segment.stop; ++t)
          crossing +=
              sides.try_emplace({segment.row % 8, t + (segment.row < 8 ? 0 : 500)}, part).first->second == part ? 0 : 1;
      }
    }
    CHECK(crossing == 0);
    return split.test_rule;
  };
  CHECK(check_apart({}) == SplitRule::recording);
  CHECK(check_apart({.method = SplitMethod::time}) == SplitRule::time);
  CHECK(check_apart({.method = SplitMethod::random}) == SplitRule::random);
  CHECK(check_apart({.folds = 3, .fold = 1}) == SplitRule::recording);
  for (std::size_t i = 0; i < 16; ++i) rows[i].part = i == 8 || i == 12 ? Part::test : Part::train;
  CHECK(check_apart({}) == SplitRule::manual);
  for (LabelledRecording& row : rows) row.group = row.source;
  CHECK_ERROR(check_apart({}), "through a copy");
  for (LabelledRecording& row : rows) row.part.reset();
  CHECK(check_apart({}) == SplitRule::group);
}

TEST_CASE("a model knows copies of what it was made from, and its groups under other spaces") {
  std::vector<LabelledRecording> rows = noise_rows({"a b", "c"}, 1, 40000);
  for (LabelledRecording& row : rows) row.group = "pump 1";
  const auto model =
      train_classifier(rows, {.model = {"spectrum"}, .window = 256, .split = {SplitMethod::time}, .epochs = 1})
          .classifier;
  const auto scope = [&](LabelledRecording row, const char* group = "pump 2") {
    row.group = group;
    return evaluate(model, std::vector{row}).scope;
  };
  CHECK(scope(copy_of(rows[0], 9000, 2500, 0.3, 1e-4)) == SplitRule::seen);
  CHECK(scope(copy_of(rows[1], 33000, 7000, 0.3, 1e-4)) == SplitRule::time);
  Random random(2);
  const LabelledRecording fresh = labelled("new", "a\u00A0b", normal_values(40000, random));
  CHECK(scope(fresh) == SplitRule::group);
  CHECK(scope(fresh, "Pump\u00A01") == SplitRule::recording);
  CHECK(evaluate(model, std::vector{fresh}).labels == model.labels);
}

}  // namespace
}  // namespace rkhsnet::test
