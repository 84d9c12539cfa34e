#pragma once

// Results that several commands print, as text and as JSON.

#include <nlohmann/json.hpp>
#include <optional>
#include <rkhsnet/diagnosis/condition/baseline.hpp>
#include <rkhsnet/report/diagnosis_wording.hpp>
#include <rkhsnet/report/reports.hpp>
#include <string>
#include <vector>

namespace rkhsnet::cli {

using Json = nlohmann::ordered_json;

inline Json json_of(std::optional<double> value) { return value ? Json(*value) : Json(); }
Json json_of(const std::optional<FaultOrders>& orders);
Json json_of(const Evaluation& evaluation);
Json json_of(const Smoother& smoother, std::optional<double> rate);
Json json_of(const std::vector<Band>& bands, std::optional<double> rate);
/// Each class's bands, or null.
Json evidence_json(const Classifier<float>& model);
/// The kernel of a Gram row that is not within a branch, or null.
Json kernel_json(const Sequential<float>& network);
Json json_of(const TrainingResult<float>& result, const TrainingOptions& options);
Json json_of(const Diagnosis& diagnosis);
Json json_of(const Baseline<float>& baseline);
TextTable table_of(const Baseline<float>& baseline);

void print_json(const Json& json);

std::string text_of(const Evaluation& evaluation);

std::string text_of(const TrainingResult<float>& result, const TrainingOptions& options);

/// Empty for a network without a Gram row.
std::string kernel_text(const Sequential<float>& network);

/// What was held out, and how new that is to the model.
std::string split_text(const Evaluation& evaluation);

/// When a recording began, as the keys `time` and `hours`, or as those two cells of CSV. At most one has a value.
Json json_of(const std::optional<Moment>& time);
std::string date_cell(const std::optional<Moment>& time);
std::string hours_cell(const std::optional<Moment>& time);

}  // namespace rkhsnet::cli
