#pragma once

// The library's largest templates, compiled once for all commands.

#include <filesystem>
#include <rkhsnet/diagnosis/cross_validation.hpp>
#include <rkhsnet/diagnosis/further_training.hpp>
#include <rkhsnet/diagnosis/search.hpp>
#include <rkhsnet/report/reports.hpp>

namespace rkhsnet {

extern template TrainingResult<float> train_classifier<float>(const PreparedData&, const TrainingOptions&);
extern template TrainingResult<float> train_further<float>(Classifier<float>, Recordings, TrainingOptions);
extern template SearchResult grid_search<float>(const PreparedData&, TrainingOptions, const SearchOptions&);
extern template Comparison<float> compare<float>(Recordings, const TrainingOptions&, const ComparisonOptions&);
extern template Evaluation score<float>(const Classifier<float>&, const Trial&, Index);
extern template std::string training_report<float>(const TrainingResult<float>&, const TrainingOptions&,
                                                   const ReportOptions&);
extern template std::string evaluation_report<float>(const Classifier<float>&, const Trial&, const ReportOptions&);
extern template std::string comparison_report<float>(const Comparison<float>&, const TrainingOptions&,
                                                     const ReportOptions&);

}  // namespace rkhsnet

namespace rkhsnet::cli {

Classifier<float> read_model(const std::filesystem::path& path);
void write_model(const Classifier<float>& model, const std::filesystem::path& path);

}  // namespace rkhsnet::cli
