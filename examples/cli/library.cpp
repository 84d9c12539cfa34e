#include "library.hpp"

#include <rkhsnet/deploy/model_file.hpp>

namespace rkhsnet {

template TrainingResult<float> train_classifier<float>(const PreparedData&, const TrainingOptions&);
template TrainingResult<float> train_further<float>(Classifier<float>, Recordings, TrainingOptions);
template SearchResult grid_search<float>(const PreparedData&, TrainingOptions, const SearchOptions&);
template Comparison<float> compare<float>(Recordings, const TrainingOptions&, const ComparisonOptions&);
template Evaluation score<float>(const Classifier<float>&, const Trial&, Index);
template std::string training_report<float>(const TrainingResult<float>&, const TrainingOptions&, const ReportOptions&);
template std::string evaluation_report<float>(const Classifier<float>&, const Trial&, const ReportOptions&);
template std::string comparison_report<float>(const Comparison<float>&, const TrainingOptions&, const ReportOptions&);

Classifier<float> cli::read_model(const std::filesystem::path& path) { return load_model(path); }

void cli::write_model(const Classifier<float>& model, const std::filesystem::path& path) { save_model(model, path); }

}  // namespace rkhsnet
