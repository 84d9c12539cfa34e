#include <rkhsnet/framework.hpp>
#include <rkhsnet/serialize/checkpoint.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace rkhsnet::test {
namespace {

Sequential<float> resumable_network(std::uint64_t seed = 0) {
  return Sequential<float>({1, 24}, seed)
      .add<Standardise>()
      .add<AddNoise>()
      .add<RkhsDenoiser>()
      .add<Conv1d>({.filters = 3, .kernel = 3})
      .add<BatchNorm1d>()
      .add<Relu>()
      .add<Dropout>({.rate = 0.2})
      .add<Dense>({.units = 2});
}

TEST_CASE("a run that is stopped after any epoch and resumed ends with the same bits") {
  const Scratch scratch;
  const TensorDataset<float> train(normal_tensor<float>(50, {1, 24}), normal_tensor<float>(50, {2, 1}, 2));
  const TensorDataset<float> validation(normal_tensor<float>(20, {1, 24}, 3), normal_tensor<float>(20, {2, 1}, 4));
  const FitOptions options{.epochs = 30, .batch = 16, .patience = 4, .seed = 5, .schedule = CosineSchedule()};
  Sequential<float> whole = resumable_network();
  const History expected = fit(whole, Adam<float>({.learning_rate = 0.02}), train, validation, options);
  REQUIRE(expected.best_epoch + 4 == std::ssize(expected.epochs));
  for (Index last = 1; last <= std::ssize(expected.epochs); ++last) {
    FitOptions stopping = options;
    stopping.on_epoch = [&](const Epoch& epoch) { return epoch.number < last; };
    Sequential<float> first = resumable_network();
    Adam<float> adam({.learning_rate = 0.02});
    const auto path = scratch / concat(last);
    if (FitState<float> state; last % 2 == 0) {  // Saved after `fit` has put the best weights back.
      fit(first, adam, train, validation, stopping, default_loss<float>, state);
      save_checkpoint(path, first, adam, state);
    } else {
      fit_with_checkpoint(path, first, adam, train, validation, stopping);
    }
    Sequential<float> second = resumable_network(9);
    Adam<float> fresh;
    const History history = fit_with_checkpoint(path, second, fresh, train, validation, options);
    CHECK(std::ranges::equal(second.parameters().values(), whole.parameters().values()));
    CHECK(history.epochs.size() == expected.epochs.size());
    CHECK(history.epochs.back().train.loss == expected.epochs.back().train.loss);
    CHECK(history.best().validation->loss == expected.best().validation->loss);
  }

  Adam<float> adam;
  Sgd<float> sgd;
  auto other = resumable_network().add<Tanh>();
  CHECK(load_network(scratch / "1").depth() == whole.depth());
  CHECK_ERROR(load_checkpoint(scratch / "1", other, adam), "other layers");
  CHECK_ERROR(load_checkpoint(scratch / "1", whole, sgd), "another kind of optimizer");
  CHECK_ERROR(fit_with_checkpoint(scratch / "1", whole, adam, train, validation), "a batch of 16 and the seed 5");
  CHECK_ERROR(fit_with_checkpoint(scratch / "1", whole, Adam<float>(),
                                  TensorDataset<float>(train.inputs(), normal_tensor<float>(50, {2, 1}, 7)), validation,
                                  options),
              "on other data");
  save_network(whole, scratch / "alone");
  CHECK_ERROR(load_checkpoint(scratch / "alone", whole, adam), "no checkpoint");
}

}  // namespace
}  // namespace rkhsnet::test
