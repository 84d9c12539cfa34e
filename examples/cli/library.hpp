#pragma once

// The library's largest templates, compiled once for all commands.

#include <filesystem>
#include <rkhsnet/diagnosis/search.hpp>

namespace rkhsnet {

extern template TrainingResult<float> train_classifier<float>(const PreparedData&, const TrainingOptions&);
extern template SearchResult grid_search<float>(const PreparedData&, TrainingOptions, const SearchOptions&);
extern template Comparison compare<float>(Recordings, const TrainingOptions&, const ComparisonOptions&);
extern template Evaluation evaluate<float>(const Classifier<float>&, Recordings, const EvaluationOptions&);

}  // namespace rkhsnet

namespace rkhsnet::cli {

Classifier<float> read_model(const std::filesystem::path& path);
void write_model(const Classifier<float>& model, const std::filesystem::path& path);

}  // namespace rkhsnet::cli
