#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/diagnosis/models/named_models.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/scale_layer.hpp"

namespace rkhsnet::test {
namespace {

/// The layers that the named models lack, and others, with weights that no seed would give.
template <Real T>
Classifier<T> mixed_model() {
  Sequential<T> network({2, 24}, 3);
  network.template add<RkhsDenoiser>({.alpha = 3, .train_sigma = true, .floor_rule = FloorRule::push_back})
      .template add<Conv1d>({.filters = 3, .kernel = 3, .stride = 2, .dilation = 2, .padding = {3, 1}})
      .template add<BatchNorm1d>({.momentum = 0.2})
      .template add<Branches>(
          {.branches = {Branch<T>()
                            .template add<Relu>()
                            .template add<MaxPool1d>({.size = 3, .stride = 2})
                            .template add<GlobalAvgPool1d>(),
                        Branch<T>().template add<Tanh>().template add<AvgPool1d>().template add<GlobalMaxPool1d>()}})
      .template add<Dropout>({.rate = 0.1})
      .template add<Sigmoid>()
      .template add<Dense>({.units = 3});
  Random random(8);
  for (T& value : network.parameters().values()) value += static_cast<T>(random.uniform(0, 0.5));
  return {network, {"<script>", "a\"b\\", "внешнее кольцо"}, {Scale::dataset, {{0.1, 2}, {-3, 1e-6}}}, 25600.5, "mine"};
}

/// The bytes of a model file after a change, with a checksum that agrees.
template <class Change>
std::string altered(Change change) {
  Safetensors file = Safetensors::from_bytes(model_to_bytes(mixed_model<float>()));
  change(file);
  file.metadata["checksum"] = detail::model_checksum(file);
  return file.to_bytes();
}

TEST_CASE_TEMPLATE("a saved model comes back whole", T, float, double) {
  const Scratch scratch;
  const Classifier<T> model = mixed_model<T>();
  save_model(model, scratch / "m.safetensors");
  const Classifier<T> loaded = load_model<T>(scratch / "m.safetensors");
  const auto raw = normal_tensor<double>(5, {2, 24});
  CHECK(loaded.probabilities(raw) == model.probabilities(raw));
  CHECK(loaded.network.describe() == model.network.describe());
  CHECK(loaded.labels == model.labels);
  CHECK(loaded.rate == 25600.5);
  CHECK(loaded.name == "mine");
  CHECK(loaded.network.awaits_data() == model.network.awaits_data());
  CHECK(model_to_bytes(loaded) == read_file(scratch / "m.safetensors"));

  using Other = std::conditional_t<std::same_as<T, float>, double, float>;
  const Tensor<Other> other = load_model<Other>(scratch / "m.safetensors").probabilities(raw);
  const Tensor<T> own = model.probabilities(raw);
  CHECK(relative_error(other.values(), own.values()) < 1e-5);
}

TEST_CASE("every named model gives the same probabilities after saving and loading") {
  for (const ModelKind& kind : model_kinds) {
    const auto raw = normal_tensor<float>(40, {1, std::max<Index>(kind.least_window, 230)});
    for (int variant = 0; variant < (kind.dense ? 4 : 1); ++variant) {
      INFO(std::string(kind.name), ", variant ", variant);
      const ModelOptions options{
          .name = std::string(kind.name),
          .input = static_cast<Input>(variant % 3),
          .hidden = {9, 5},
          .gram_row = {.centres = 12, .kernel = static_cast<MercerKernel>(variant), .offset = 0.5, .degree = 3}};
      Classifier<float> model{make_model<float>(options, raw.shape(), 3, 5), {"a", "b", "c"}};
      model.network.calibrate(model.scaled(raw));
      CHECK(model_from_bytes(model_to_bytes(model)).probabilities(raw) == model.probabilities(raw));
    }
  }
}

TEST_CASE("the file follows the safetensors layout") {
  const Classifier<float> model = mixed_model<float>();
  const std::string bytes = model_to_bytes(model);
  const auto size = decode<std::uint64_t>(bytes, 0);
  CHECK(size % 8 == 0);
  const auto header = nlohmann::json::parse(bytes.substr(8, size));
  CHECK(header["__metadata__"]["format_version"] == "2");
  const nlohmann::json& weight = header["conv1d_1.weight"];
  CHECK(weight["dtype"] == "F32");
  CHECK(weight["shape"] == nlohmann::json{3, 2, 3});
  const Parameters<float>& parameters = model.network.parameters();
  CHECK(decode<float>(bytes, 8 + size + weight["data_offsets"][0].get<std::size_t>()) ==
        parameters.values(parameters.find("conv1d_1.weight"))[0]);
}

TEST_CASE("a truncated model file is refused, and a damaged one never loads as another model") {
  const std::string bytes = model_to_bytes(mixed_model<float>());
  for (std::size_t size = 9; size < bytes.size(); size += 13)
    CHECK_ERROR(model_from_bytes(bytes.substr(0, size)), "truncated");
  CHECK_ERROR(model_from_bytes(bytes + "x"), "belong to no tensor");
  CHECK_ERROR(model_from_bytes("path,label\na.wav,healthy\n"), "not a safetensors file");
  for (std::size_t at = 0; at < bytes.size(); at += 5) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << (at % 7)));
    CAPTURE(at);
    CHECK_THROWS_AS(model_from_bytes(damaged), Error);
  }
}

TEST_CASE("loading says what is wrong with a model file") {
  CHECK_ERROR(model_from_bytes(altered([](Safetensors& file) { file.metadata["format_version"] = "3"; })),
              "newer format version 3");
  CHECK_ERROR(model_from_bytes(altered([](Safetensors& file) { file.metadata.erase("format"); })),
              "not an rkhsnet model");
  CHECK_ERROR(model_from_bytes(altered([](Safetensors& file) { file.tensors.erase("dense_1.bias"); })),
              "lacks the tensor dense_1.bias");
  CHECK_ERROR(
      model_from_bytes(altered([](Safetensors& file) { file.tensors["extra"] = file.tensors["dense_1.bias"]; })),
      "belongs to no layer");
  CHECK_ERROR(model_from_bytes(altered([](Safetensors& file) {
                file.tensors["dense_1.weight"].dimensions = {6, 3};
              })),
              "is 6 x 3, not 3 x 6");
  CHECK_ERROR(model_from_bytes(altered([](Safetensors& file) { file.metadata["model"] = std::string(100000, '['); })),
              "nested too deeply");
  CHECK_ERROR(model_from_bytes(altered([](Safetensors& file) {
                file.tensors["dense_1.bias"] = Safetensors::Entry::of<float>({3}, std::array<float, 3>{5, 5, 5});
              })),
              "does not reproduce its check vector");
}

TEST_CASE("a description that asks for more than the file holds is refused before it is built") {
  const auto with = [](const char* pointer, const nlohmann::json& value) {
    return altered([&](Safetensors& file) {
      auto model = nlohmann::json::parse(file.metadata["model"]);
      model.at(nlohmann::json::json_pointer(pointer)) = value;
      file.metadata["model"] = model.dump();
    });
  };
  CHECK_ERROR(model_from_bytes(with("/window", 100'000'000)), "lacks a window");
  CHECK_ERROR(model_from_bytes(with("/window", 7e53)), "not a whole number");
  CHECK_ERROR(model_from_bytes(with("/layers/6/settings/units", 40'000'000)), "past its limit");
  CHECK_ERROR(model_from_bytes(with("/layers/1/settings/left", 1000000)), "out of all proportion");
  CHECK_NOTHROW(model_from_bytes(model_to_bytes(mixed_model<float>())).network.add<Dense>({.units = 5000}));
}

TEST_CASE("a user's layer loads through the registry, with the facts that it reads") {
  const Classifier<float> model{
      Sequential<float>({1, 2}).add<Scaler>({.start = 3, .fact = "rpm"}), {"a", "b"}, {Scale::window}};
  const std::string bytes = model_to_bytes(model, {{"rpm", {1.5}}});
  CHECK_ERROR(model_from_bytes(bytes), "\"scaler\" is not in the registry");
  const Classifier<float> loaded = model_from_bytes(bytes, standard_layers<float>().add<Scaler>());
  // Each window is scaled to ∓1, so the logits differ by 2 · 3 · rpm.
  const Verdict verdict = loaded.classify({{{.samples = {0, 4, 7, 9, 100}}}}, 0.25);
  CHECK(verdict.windows.size() == 2);
  CHECK(verdict.label == "b");
  CHECK(verdict.probabilities[1] == doctest::Approx(1 / (1 + std::exp(-1.5))));
}

TEST_CASE("a broken model is not saved, and the old file stays") {
  const Scratch scratch;
  const auto path = scratch.write("m.safetensors", "old");
  Classifier<float> model = mixed_model<float>();
  model.labels[0] = "\xE9";
  CHECK_ERROR(save_model(model, path), "not UTF-8");
  model.network.parameters().values().back() = NAN;
  CHECK_ERROR(save_model(model, path), "dense_1.bias is not finite");
  CHECK(read_file(path) == "old");
}

TEST_CASE("a classifier that is made by hand scales nothing, before saving or after") {
  // Only the level tells these two windows apart, so any scaling by the window would lose it.
  Sequential<float> network({1, 2});
  network.add<Dense>({.units = 2});
  network.parameters().set(network.parameters().find("dense_1.weight"), std::array<float, 4>{0, 0, 1, 1});
  network.parameters().set(network.parameters().find("dense_1.bias"), std::array<float, 2>{0, -5});
  const Classifier<float> made{network, {"low", "high"}};
  const std::string bytes = model_to_bytes(made);
  for (const Classifier<float>& model : {made, model_from_bytes(bytes)}) {
    const auto windows = model.classify({{{.samples = {1, 2, 3, 4}}}}).windows;
    CHECK(windows.at(0).probabilities[1] == doctest::Approx(1 / (1 + std::exp(2))));
    CHECK(windows.at(1).probabilities[1] == doctest::Approx(1 / (1 + std::exp(-2))));
  }
  CHECK(network_from_bytes(bytes).describe() == network.describe());
  CHECK_ERROR(model_from_bytes(network_to_bytes(network)), "a network alone");
}

TEST_CASE("a classifier must have the speed of its layers, which its network's file keeps by itself") {
  Classifier<float> model{make_model<float>({.rpm = 1500}, {1, 64}, 2), {"a", "b"}};
  CHECK_ERROR(model.validate(), "reads the shaft speed");
  model.rpm = 1400;
  CHECK_ERROR(model.validate(), "reads the shaft speed");
  const auto x = normal_tensor<float>(1, {1, 64});
  const Facts<float> facts{{"rpm", {900}}};
  CHECK(network_from_bytes(network_to_bytes(model.network), model_layers<float>())(x, facts) ==
        model.network(x, facts));
}

}  // namespace
}  // namespace rkhsnet::test
