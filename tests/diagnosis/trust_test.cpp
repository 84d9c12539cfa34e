#include <rkhsnet/diagnosis/cross_validation.hpp>

#include "support/recordings.hpp"

namespace rkhsnet::test {
namespace {

/// Noise through a resonance of each recording's own, with labels that are dealt at random. There is nothing to learn.
std::vector<LabelledRecording> coloured_rows(std::uint64_t seed) {
  constexpr int count = 24;
  Random random(seed);
  std::vector<int> labels(count);
  for (int i = 0; i < count; ++i) labels[to_size(i)] = i % 2;
  random.shuffle(labels);
  std::vector<LabelledRecording> rows;
  for (int i = 0; i < count; ++i) {
    auto samples = normal_values(2560, random);
    const double pull = 2 * 0.97 * std::cos(0.2 + 2.7 * i / count);
    for (std::size_t t = 2; t < samples.size(); ++t) samples[t] += pull * samples[t - 1] - 0.97 * 0.97 * samples[t - 2];
    rows.push_back(labelled(concat(i), concat(labels[to_size(i)]), samples));
  }
  return rows;
}

TEST_CASE("labels without meaning score near chance by default, and far above it with the random split") {
  Spread by_default;
  Spread at_random;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    TrainingOptions options{.model = {.name = "sae", .hidden = {32}},
                            .window = 128,
                            .hop = 128,
                            .scale = Scale::window,
                            .optimizer = Method::adam,
                            .learning_rate = 0.01,
                            .epochs = 20,
                            .pretrain_epochs = 0,
                            .seed = seed};
    const auto rows = coloured_rows(seed);
    by_default.values.push_back(train_classifier(rows, options).test->confusion.accuracy());
    options.split.method = SplitMethod::random;
    at_random.values.push_back(train_classifier(rows, options).test->confusion.accuracy());
  }
  CHECK(std::abs(by_default.mean() - 0.5) < 0.16);  // Two standard errors of 40 test recordings.
  CHECK(at_random.mean() > 0.85);
}

TEST_CASE("labels without meaning have no discriminative bands") {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const auto evidence = train_classifier(coloured_rows(seed), {.window = 512, .seed = seed}).classifier.evidence;
    CHECK(evidence == std::vector<std::vector<ChannelBand>>(2));
  }
}

TEST_CASE("a discriminative band names its channel") {
  auto rows = noise_rows({"a", "b"}, 4, 4000);
  Random random(2);
  for (LabelledRecording& row : rows) {
    Recording both = *row.recording;
    both.channels.push_back({"y", normal_values(4000, random), 2});
    for (std::size_t t = 0; row.label == "b" && t < 4000; ++t)
      both.channels[1].samples[t] += std::sin(1.3 * static_cast<double>(t));
    row.recording = std::make_shared<const Recording>(both);
  }
  const auto evidence = train_classifier(rows, {.window = 512}).classifier.evidence;
  CHECK(evidence.at(0).empty());
  REQUIRE(evidence.at(1).size() == 1);
  CHECK(evidence[1][0].channel == 1);
  CHECK((evidence[1][0].low < 1.3 / (2 * std::numbers::pi) && evidence[1][0].high > 1.3 / (2 * std::numbers::pi)));
}

TEST_CASE("noise that drowns the signal leaves chance by default, although the classes differ in level") {
  auto rows = noise_rows({"a", "b"}, 4, 20000);
  for (LabelledRecording& row : rows) {
    row = row.transformed(
        [&](std::span<const double> samples) {
          std::vector<double> scaled(samples.begin(), samples.end());
          as_array(std::span(scaled)) *= row.label == "a" ? 1 : 3;
          return scaled;
        },
        1000);
  }
  CHECK(train_classifier(rows, {.window = 256, .snr = -40}).test->confusion.accuracy() < 0.62);  // 3 standard errors.
  CHECK(train_classifier(rows, {.window = 256, .scale = Scale::dataset, .snr = -40}).test->confusion.accuracy() > 0.95);
}

TEST_CASE("a score over recordings has Wilson's interval") {
  // From Newcombe, Statistics in Medicine 17:857, 1998.
  CHECK(relative_error(RecordingScore{263, 81}.interval(), std::array{0.2553, 0.3662}) < 2e-4);
  CHECK(relative_error(RecordingScore{20, 0}.interval(), std::array{0.0, 0.1611}) < 3e-4);
  CHECK(RecordingScore{60, 0, 3}.interval()[1] == doctest::Approx(0.1611).epsilon(1e-3));
}

TEST_CASE("a score says how new its data is to the model") {
  auto rows = noise_rows({"a", "b"}, 4, 1000);
  for (LabelledRecording& row : rows) {
    row.group = row.source;
    row.stop = 600;
  }
  const TrainingOptions options{
      .model = {.name = "dbn", .hidden = {2}}, .window = 50, .epochs = 1, .pretrain_epochs = 0};
  const auto trained = train_classifier(rows, options);
  const auto scope = [&](Recordings data, const EvaluationOptions& how = {}) {
    return evaluate(trained.classifier, data, how).scope;
  };
  CHECK(trained.test->scope == SplitRule::group);
  CHECK(scope(rows, {.split = SplitOptions{}}) == SplitRule::group);
  CHECK(scope(rows, {.split = SplitOptions{.method = SplitMethod::time}}) == SplitRule::seen);
  CHECK(scope(rows) == SplitRule::seen);

  std::vector one{rows[trained.split.validation.front().row]};
  one[0].source = "renamed";
  one[0].stop = 1000;
  one[0].start = 599;
  CHECK(scope(one) == SplitRule::seen);
  one[0].start = 600;
  CHECK(scope(one) == SplitRule::time);
  one[0].recording = noise_rows({"a"}, 1, 1001)[0].recording;
  CHECK(scope(one) == SplitRule::recording);
  one[0].group = "another";
  CHECK(scope(one) == SplitRule::group);
  one[0].group.clear();
  CHECK(scope(one) == SplitRule::recording);

  // By hand: the end of the same recordings.
  for (std::size_t i = 0; i < 8; ++i) {
    rows[i].group.clear();
    rows[i].part = Part::train;
    rows.push_back({rows[i].source, rows[i].recording, rows[i].label, 600, {}, "", Part::test});
  }
  CHECK(train_classifier(rows, options).test->scope == SplitRule::time);
}

TEST_CASE("grouped folds hold out every group once, however uneven the groups are") {
  auto rows = noise_rows({"a", "b"}, 4, 2000);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].group = rows[i].source;
    if (i % 2 == 0) rows[i].stop = 200;
  }
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    std::multiset<std::size_t> tested;
    for (Index fold = 0; fold < 4; ++fold) {
      const Split split = split_recordings(rows, 50, {.folds = 4, .fold = fold}, seed);
      CHECK(labels_in(rows, split.test).size() == 2);
      for (const Segment& segment : split.test) {
        tested.insert(segment.row);
        CHECK_FALSE((rows_in(split.train).contains(segment.row) || rows_in(split.validation).contains(segment.row)));
      }
    }
    CHECK(tested == std::multiset<std::size_t>{0, 1, 2, 3, 4, 5, 6, 7});
  }
  CHECK_ERROR(split_recordings(rows, 50, {.folds = 5}), "cannot make 5 folds");
  const auto result = cross_validate(rows, {.model = {.name = "dbn", .hidden = {2}},
                                            .window = 50,
                                            .split = {.folds = 2},
                                            .epochs = 1,
                                            .pretrain_epochs = 0});
  CHECK(result.test->confusion.total() == 4 * (40 + 4));
  CHECK(result.classifier.provenance.seen.size() == rows.size());
}

TEST_CASE("each channel's noise is within 0.1 dB of what was asked, is seeded, and may differ for the test") {
  auto rows = noise_rows({"a", "b"}, 2, 700);
  for (LabelledRecording& row : rows) {
    Recording both = *row.recording;
    both.channels.push_back({"y", both.channels[0].samples, 2});
    for (double& sample : both.channels[1].samples) sample = 9.81 + 1e-3 * sample;
    row.recording = std::make_shared<const Recording>(both);
  }
  const auto snr_of = [&](Recordings noisy, std::size_t row, Index channel) {
    const auto clean = as_array(rows[row].samples(channel));
    return 10 * std::log10((clean - clean.mean()).square().sum() /
                           (as_array(noisy[row].samples(channel)) - clean).square().sum());
  };
  TrainingOptions options{.model = {.name = "dbn", .hidden = {2}},
                          .window = 50,
                          .snr = 12,
                          .test_snr = -6,
                          .epochs = 1,
                          .pretrain_epochs = 0};
  const PreparedData data = prepare_data(rows, options);
  const Trial trial = train_classifier(data, options).trial;
  for (const Index channel : {0, 1}) {
    CHECK(std::abs(snr_of(data.rows, data.split.train.front().row, channel) - 12) < 0.1);
    CHECK(std::abs(snr_of(trial.noisy_rows(), trial.segments.front().row, channel) + 6) < 0.1);
  }
  CHECK(std::ranges::equal(prepare_data(rows, options).rows[0].samples(), data.rows[0].samples()));
  options.seed = 1;
  CHECK_FALSE(std::ranges::equal(prepare_data(rows, options).rows[0].samples(), data.rows[0].samples()));
}

}  // namespace
}  // namespace rkhsnet::test
