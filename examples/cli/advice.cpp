#include "advice.hpp"

namespace rkhsnet::cli {
namespace {

std::string_view advice_for(Remedy remedy) {
  switch (remedy) {
    case Remedy::none: break;
    case Remedy::channel: return "; choose with --channel, or a manifest's channel column";
    case Remedy::rate: return "; give --rate";
    case Remedy::decimal: return "; give --decimal comma or --decimal point";
    case Remedy::time_column: return "; --time-column names the column of times, or none";
    case Remedy::time_unit: return "; give --time-unit or --rate";
    case Remedy::skip_rows: return "; if the table starts further down, give --skip-rows";
    case Remedy::separator: return "; name what splits its columns with --separator, or choose a column with --channel";
    case Remedy::encoding: return "; for text, give --encoding, such as utf-16 or windows-1252";
    case Remedy::window_per_row: return "; if each row is a window, give --window-per-row or --label-column";
    case Remedy::window_labels: return "; if each row is a window, give --label-column or --labels";
    case Remedy::sample_format: return "; for binary samples, give --format, and for other text, --encoding";
    case Remedy::rpm: return "; it needs --rpm";
    case Remedy::row_rpm: return "; give an rpm column, or --rpm";
    case Remedy::orders: return "; give --geometry or --orders";
    case Remedy::label: return "; check --label";
    case Remedy::group: return "; --group names their column";
    case Remedy::window: return ". Record for longer, or use a shorter --window";
    case Remedy::time_split: return ". Add more, or use --split time, which tests only on these same recordings";
  }
  return "";
}

}  // namespace

std::string with_advice(const std::exception& error) {
  const auto* remediable = dynamic_cast<const RemediableError*>(&error);
  return concat(error.what(), advice_for(remediable ? remediable->remedy() : Remedy::none));
}

std::vector<std::string> with_advice(const Remarks& remarks) {
  std::vector<std::string> texts;
  texts.reserve(remarks.size());
  for (const auto& [text, remedy] : remarks) texts.push_back(concat(text, advice_for(remedy)));
  return texts;
}

}  // namespace rkhsnet::cli
