#include <rkhsnet/deploy/baseline_file.hpp>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/diagnosis/condition/monitor.hpp>
#include <rkhsnet/diagnosis/further_training.hpp>

#include "support/checkpointed_run.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/recordings.hpp"

namespace rkhsnet::test {
namespace {

void check_classifiers(const std::string& folder) {
  const auto expected = nlohmann::json::parse(read_file(fixture(folder + "/expected.json")));
  const Recording recording{{{.samples = expected["samples"].get<std::vector<double>>()}}};
  for (const std::string_view name : model_names) CHECK(expected["models"].contains(name));
  for (const auto& item : expected["models"].items()) {
    CAPTURE(item.key());
    const std::string bytes = read_file(fixture(folder + "/" + item.key() + ".safetensors"));
    const Classifier<float> model = model_from_bytes(std::as_bytes(std::span(bytes)));
    CHECK(model.name == item.key().substr(0, item.key().find('+')));
    CHECK(model.labels == expected["labels"].get<std::vector<std::string>>());
    CHECK(model.rate == 12000);
    CHECK(model.provenance.seen.size() == 4);
    CHECK(network_from_bytes(bytes, model_layers<float>()).describe() == model.network.describe());
    CHECK(model_from_bytes(model_to_bytes(model)).classify(recording, 1750).probabilities ==
          model.classify(recording, 1750).probabilities);
    const std::vector<WindowFinding> windows = model.classify(recording, expected["rpm"].get<double>()).windows;
    REQUIRE(windows.size() == item.value()["probabilities"].size());
    for (std::size_t i = 0; i < windows.size(); ++i) {
      const auto shares = item.value()["probabilities"][i].get<std::vector<double>>();
      CHECK(relative_error(windows[i].probabilities, shares) < 1e-4);
      CHECK(windows[i].label == model.labels[to_size(std::ranges::max_element(shares) - shares.begin())]);
      if (item.value().contains("novelty"))
        CHECK(windows[i].novelty.value() == doctest::Approx(item.value()["novelty"][i].get<double>()).epsilon(1e-3));
    }
  }
}

TEST_CASE("the classifiers of each format version open whole, and give what they always gave") {
  for (const std::string folder : {"format-1", "format-2"}) {
    CAPTURE(folder);
    check_classifiers(folder);
  }
}

TEST_CASE("the baseline of format version 2 opens, and judges a recording as it always did") {
  const auto expected = nlohmann::json::parse(read_file(fixture("format-2/expected.json")));
  const auto part = expected["samples"].get<std::vector<double>>();
  std::vector<double> samples;
  for (int repeat = 0; repeat < 4; ++repeat) samples.insert(samples.end(), part.begin(), part.end());
  const Baseline<float> baseline = load_baseline(fixture("format-2/baseline.safetensors"));
  CHECK(baseline.rate == 12000);
  CHECK(baseline.orders.has_value());
  LabelledRecording row = labelled("today", "", samples, 12000);
  row.rpm = expected["rpm"].get<double>();
  const Health health = Monitor<float>(baseline).next(row);
  CHECK(name_of(health.state, health_state_names) == expected["baseline"]["state"].get<std::string>());
  CHECK(health.index == doctest::Approx(expected["baseline"]["index"].get<double>()).epsilon(1e-3));
}

TEST_CASE("the networks of format version 2 open, and give their stored outputs") {
  for (const std::string name : {"regression", "decoder", "checkpoint"}) {
    CAPTURE(name);
    const std::filesystem::path path = fixture("format-2/" + name + ".safetensors");
    const Sequential<float> network = load_network<float>(path);
    Safetensors file = Safetensors::from_bytes(read_file(path));
    const Shape shape = network.input_shape();
    Tensor<float> input(1, shape);
    std::ranges::copy(take_tensor<float>(file.tensors, "check.input", {1, shape.channels, shape.length}), input.data());
    const auto output = take_tensor<double>(file.tensors, "check.output", {1, network.output_shape().size()});
    CHECK(relative_error(network(input).values(), output) < 1e-5);
  }
}

TEST_CASE("the checkpoint of format version 2 resumes, and ends where an unbroken run does") {
  const Scratch scratch;
  const auto path = scratch.write("resumed.safetensors", read_file(fixture("format-2/checkpoint.safetensors")));
  const auto [resumed, epochs] = checkpointed_run(path, 6);
  CHECK(epochs == 3);
  std::filesystem::remove(path);
  CHECK(relative_error(resumed.parameters().values(), checkpointed_run(path, 6).first.parameters().values()) < 1e-4);
}

TEST_CASE("a file of format version 1 is still held to its check vector") {
  Safetensors file = Safetensors::from_bytes(read_file(fixture("format-1/cnn.safetensors")));
  file.tensors["dense_1.bias"] = Safetensors::Entry::of<float>({4}, std::array<float, 4>{9, 9, 9, 9});
  file.metadata["checksum"] = detail::model_checksum(file);
  CHECK_ERROR(model_from_bytes(file.to_bytes()), "does not reproduce its check vector");
}

TEST_CASE("the default model of format version 1 trains further, and all that it learns from becomes familiar") {
  const Classifier<float> before = load_model(fixture("format-1/rkhs-bands.safetensors"));
  std::vector<LabelledRecording> rows;
  Random random(1);
  for (std::size_t i = 0; i < 3 * before.labels.size(); ++i) {
    std::vector<double> samples = normal_values(20 * before.window(), random);
    const std::size_t label = i / 3;
    for (std::size_t t = 0; t < samples.size(); ++t)
      samples[t] += 3 * std::sin(static_cast<double>(t * (1 + label)) / 2);
    rows.push_back(labelled(concat(i), before.labels[label], samples, before.rate));
    rows.back().rpm = 1750;
  }
  CHECK(before.classify(*rows[0].recording, 1750).unfamiliar);
  const TrainingResult<float> after = train_further(before, rows, {.epochs = 20, .batch = 16});
  CHECK(after.test->confusion.accuracy() > 0.9);
  CHECK_FALSE(after.classifier.classify(*rows[0].recording, 1750).unfamiliar);
  const std::size_t recordings = rows_in(after.split.train).size() + rows_in(after.split.validation).size();
  CHECK(after.classifier.familiarity.centres.size() ==
        before.familiarity.centres.size() + recordings * to_size(before.familiarity.bands));
  CHECK(after.classifier.familiarity.threshold == before.familiarity.threshold);
}

}  // namespace
}  // namespace rkhsnet::test
