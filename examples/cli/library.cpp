#include "library.hpp"

#include <rkhsnet/deploy/model_file.hpp>

namespace rkhsnet {

template TrainingResult<float> train_classifier<float>(const PreparedData&, const TrainingOptions&);
template SearchResult grid_search<float>(const PreparedData&, TrainingOptions, const SearchOptions&);
template Comparison compare<float>(Recordings, const TrainingOptions&, const ComparisonOptions&);
template Evaluation evaluate<float>(const Classifier<float>&, Recordings, const EvaluationOptions&);

Classifier<float> cli::read_model(const std::filesystem::path& path) { return load_model(path); }

void cli::write_model(const Classifier<float>& model, const std::filesystem::path& path) { save_model(model, path); }

}  // namespace rkhsnet
