#include <rkhsnet/deploy/stream.hpp>
#include <thread>

#include "support/models.hpp"
#include "support/remedy.hpp"

namespace rkhsnet::test {
namespace {

/// Each verdict's probabilities, or nothing for an invalid one, with the samples pushed in blocks of random size.
std::vector<std::vector<float>> streamed(Stream<float>& stream, std::span<const double> samples,
                                         std::uint64_t seed = 0) {
  std::vector<std::vector<float>> verdicts;
  for (Random random(seed); !samples.empty();) {
    const std::size_t count = std::min(to_size(random.below(random.below(2) == 0 ? 4 : 1500)), samples.size());
    stream.push(samples.first(count), [&](const StreamVerdict<float>& verdict) {
      verdicts.emplace_back(verdict.probabilities.begin(),
                            verdict.valid ? verdict.probabilities.end() : verdict.probabilities.begin());
    });
    samples = samples.subspan(count);
  }
  return verdicts;
}

TEST_CASE("a stream gives what batch prediction does, for every named model and at any hop") {
  Random random(2);
  const auto samples = normal_values(2L * 2600, random);
  Recording recording{.channels = std::vector<Channel>(2)};
  for (std::size_t i = 0; i < samples.size(); ++i) recording.channels[i % 2].samples.push_back(samples[i]);
  for (const ModelKind& kind : model_kinds) {
    const Classifier<float> model = untrained(kind, kind.gram_row ? Input::stats : kind.input);
    for (const Index hop : {Index{97}, model.window() + 13}) {
      INFO(kind.name, " at a hop of ", hop);
      const std::vector<WindowFinding> expected = model.classify(recording, 1400, hop).windows;
      Stream stream(model, {hop, 1400});
      const auto verdicts = streamed(stream, samples);
      REQUIRE(verdicts.size() == expected.size());
      for (std::size_t i = 0; i < expected.size(); ++i)
        CHECK(relative_error(verdicts[i], expected[i].probabilities) < 1e-5);
      stream.reset();
      stream.push(samples, [&](const StreamVerdict<float>& verdict) {
        const WindowFinding& finding = expected.at(to_size(verdict.start / hop));
        CHECK(verdict.start == finding.start);
        CHECK(verdict.label == finding.label);
        CHECK(verdict.novelty.value() == doctest::Approx(finding.novelty.value()));
      });
    }
  }
}

TEST_CASE("a bad sample or speed spoils only the verdicts that it touches") {
  const Classifier<float> model = untrained(model_kinds[0]);
  Random random(3);
  const auto samples = normal_values(2L * 1000, random);
  Stream stream(model, {100, 1500});
  const auto clean = streamed(stream, samples);
  for (const double bad : {std::nan(""), HUGE_VAL}) {
    auto spoilt = samples;
    spoilt[2 * 429 + 1] = bad;
    stream.reset();
    const auto verdicts = streamed(stream, spoilt);
    REQUIRE(verdicts.size() == 8);
    for (std::size_t i = 0; i < 8; ++i) CHECK(verdicts[i] == (i >= 2 && i <= 4 ? std::vector<float>() : clean[i]));
  }
  for (const double rpm : {0.0, std::nan(""), 1500.0}) {
    stream.reset();
    stream.set_rpm(rpm);
    CHECK(streamed(stream, samples)[0] == (rpm > 0 ? clean[0] : std::vector<float>()));
  }
  CHECK_NOTHROW(Stream(model, {}));
  Classifier<float> without_views = model;
  without_views.views.clear();
  CHECK_REMEDY(Stream(without_views, {}), rpm);
  CHECK_REMEDY(without_views.classify({std::vector<Channel>(to_size(model.network.input_shape().channels))}), rpm);
}

TEST_CASE("a stream doubts a dead sensor, white noise and a change of gain, and forgets them") {
  Classifier<float> model = untrained(model_kinds[1]);
  model.scaling = {Scale::dataset, {{0, 1}, {0, 1}}, {{1, 1}, {1, 1}}};
  Stream stream(model, {.rpm = 1500});
  Random random(3);
  const auto last_doubt = [&](double gain, double tone = 1) {
    auto samples = normal_values(2L * 230 * 50, random);
    for (std::size_t i = 0; i < samples.size(); ++i)
      samples[i] = gain * (samples[i] + tone * std::sin(0.2 * static_cast<double>(i)));
    std::string_view doubt;
    stream.push(samples, [&](const StreamVerdict<float>& verdict) { doubt = verdict.doubt; });
    return std::string(doubt);
  };
  CHECK(contains(last_doubt(5), "level"));
  CHECK(last_doubt(1, 0) == "is white noise");
  CHECK(contains(last_doubt(1e6), "level"));
  CHECK(last_doubt(1).empty());
  CHECK(last_doubt(0) == "is flat");
}

TEST_CASE("one const model serves many threads") {
  Random random(4);
  const auto samples = normal_values(2L * 2100, random);
  const Recording recording{{{.samples = samples}, {.samples = samples}}};
  for (const ModelKind& kind : model_kinds) {
    const Classifier<float> model = untrained(kind, kind.input);
    const auto work = [&] {
      Stream stream(model, {.rpm = 1500});
      return std::pair(streamed(stream, samples), model.classify(recording, 1500).probabilities);
    };
    std::vector<decltype(work())> results(4);
    std::vector<std::thread> threads;
    threads.reserve(results.size());
    for (auto& result : results) threads.emplace_back([&] { result = work(); });
    for (std::thread& thread : threads) thread.join();
    for (const auto& result : results) CHECK(result == work());
  }
}

TEST_CASE("a stream and a file give the same doubt, in the same words") {
  Classifier<float> model = untrained(model_kinds[1]);
  model.scaling = {Scale::dataset, {{0, 1}, {0, 1}}, {{1, 1}, {1, 1}}};
  model.sensors = {"x", "y"};
  const auto check = [&](Doubt expected, const std::string& second_sensor, double tone, auto change) {
    Random random(3);
    Recording recording{.channels = {{.name = "x"}, {.name = second_sensor}}};
    std::vector<double> interleaved = normal_values(2L * 230 * 8, random);
    for (std::size_t i = 0; i < interleaved.size(); ++i) {
      const double sample = interleaved[i] + tone * std::sin(0.2 * static_cast<double>(i));
      interleaved[i] = i % 2 == 0 ? sample : change(sample);
      recording.channels[i % 2].samples.push_back(interleaved[i]);
    }
    WindowFinding last;
    Stream(model, {.rpm = 1500, .sensors = recording.names()}).push(interleaved, [&](const auto& verdict) {
      last = verdict.finding();
    });
    const WindowFinding window = model.classify(recording, 1500).windows.back();
    CHECK(window.cause == expected);
    CHECK(last.cause == expected);
    CHECK(last.doubt == window.doubt);
    CHECK(last.unfamiliar == window.unfamiliar);
    return window.details;
  };
  const auto same = [](double x) { return x; };
  CHECK(check(Doubt::none, "y", 1, same).empty());
  CHECK(check(Doubt::white_noise, "y", 0, same).empty());
  CHECK(check(Doubt::other_sensors, "z", 1, same) == "it is from x,z, but the model is for x,y");
  CHECK(
      check(Doubt::other_mean, "y", 1, [](double x) { return x + 100; }).starts_with("in channel 2 of 2, its mean is"));
  CHECK(contains(check(Doubt::louder, "y", 1, [](double x) { return 9 * x; }), "against 1 to 1"));
  CHECK(check(Doubt::clipped, "y", 1, [](double x) { return std::min(x, 1.0); }) == "in channel 2 of 2");
  CHECK(check(Doubt::flat, "y", 1, [](double /*x*/) { return 0; }) == "in channel 2 of 2");
}

TEST_CASE("noise in training does not narrow the rates that a model takes") {
  for (const bool augment : {false, true}) {
    const Classifier<float> model{
        make_model<float>({.name = "rkhs-cnn", .denoiser = {.sigma2 = 10, .gamma = 0}, .augment = augment}, {1, 500},
                          2),
        {"a", "b"},
        {Scale::dataset, {{0, 1}}},
        48000};
    // At λ = 1 the gain S / (S + 1) is a hundredth of its peak where S = σ√(2π) · exp(-2π²σ²f²) is 0.00896.
    CHECK(model.band() == doctest::Approx(0.1854).epsilon(1e-3));
    Random random(1);
    const std::vector<Channel> channels{{.samples = normal_values(2000, random)}};
    CHECK_NOTHROW(static_cast<void>(model.classify({channels, 24000})));
    CHECK_ERROR(model.classify({channels, 12000}), "lacks part of the band");
  }
}

}  // namespace
}  // namespace rkhsnet::test
