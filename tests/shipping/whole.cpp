// Uses the library from end to end, so that a compiler's warnings reach the templates too.

#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/deploy/onnx_export.hpp>
#include <rkhsnet/rkhsnet.hpp>

int main() try {
  const auto rows = rkhsnet::simulate_bearing_rig({.bearings = 3, .seconds = 0.02});
  const auto model = rkhsnet::model_from_bytes(
      model_to_bytes(train_classifier(rows, {.window = 32, .hop = 480, .epochs = 1}).classifier));
  int valid = 0;
  rkhsnet::Stream(model, {.rpm = 1800}).push(rows[0].samples(), [&](const auto& verdict) {
    valid += verdict.valid ? 1 : 0;
  });
  return valid == 30 && !model_to_onnx(model).empty() ? 0 : 1;
} catch (const std::exception&) {
  return 1;
}
