#pragma once

// The library's largest templates, compiled once for all commands.

#include <filesystem>
#include <rkhsnet/diagnosis/training.hpp>

namespace rkhsnet {

extern template TrainingResult<float> train_classifier<float>(Recordings, const TrainingOptions&);
extern template Evaluation evaluate<float>(const Classifier<float>&, Recordings, const EvaluationOptions&);

}  // namespace rkhsnet

namespace rkhsnet::cli {

Classifier<float> read_model(const std::filesystem::path& path);
void write_model(const Classifier<float>& model, const std::filesystem::path& path);

}  // namespace rkhsnet::cli
