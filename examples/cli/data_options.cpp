#include "data_options.hpp"

#include "files.hpp"

namespace rkhsnet::cli {
namespace {

/// In "load=1,2,size=007", a piece without '=' is one more value for the column before it.
std::map<std::string, std::set<std::string>> parse_where(const std::vector<std::string>& conditions) {
  std::map<std::string, std::set<std::string>> where;
  for (const std::string& condition : conditions) {
    detail::Cells pieces;
    detail::RowReader(condition, ',').next(pieces);
    if (pieces.empty() || pieces.front().find('=') == std::string_view::npos) {
      throw UsageError(concat("--where takes COLUMN=VALUE,..., not \"", condition, '"'));
    }
    std::string column;
    for (const std::string_view piece : pieces) {
      const std::size_t equals = piece.find('=');
      if (equals != std::string_view::npos && equals > 0) column = lower_case(piece.substr(0, equals));
      where[column].emplace(detail::trim(piece.substr(equals == 0 ? 0 : equals + 1)));  // npos + 1 is 0
    }
  }
  return where;
}

}  // namespace

void add_read_options(Command& command, ReadOptions& options) {
  command
      .option("--channel", "NAME,...", options.channel,
              "A variable, a column's name or number, or a pattern such as '*_DE_time'; or several")
      .option("--rate", "HZ", options.rate, "The sample rate, where the file does not say")
      .positive()
      .choice("--decimal", decimal_names, options.decimal, "The decimal mark of a text file that leaves it open");
}

void SelectionOptions::add_to(Command& command) {
  command.option("--label", "COLUMN", label, "The manifest's column of classes")
      .option("--group", "COLUMN", group, "The column of bearings or machines, if not \"group\"")
      .option("--where", "COLUMN=VALUE,...", where, "Use only the rows that have one of these values");
  add_read_options(command, reading);
  command.option("--rpm", "N", rpm, "The shaft speed, for rows that give none").positive();
}

std::vector<LabelledRecording> SelectionOptions::load(const std::string& path,
                                                      const std::vector<std::filesystem::path>& outputs) const {
  return read_data(path, {label, group, parse_where(where), reading, rpm}, outputs);
}

void DataOptions::add_to(Command& command) {
  command.option("DATA", "", path, "A CSV manifest, or a folder with one sub-folder for each class").required();
  selection.add_to(command);
  command
      .choice("--split", split_method_names, split.method,
              "auto holds out groups, else recordings, else blocks of time")
      .option("--test-fraction", "F", split.test_fraction, "The share held out for the test; 0 for none")
      .option("--validation-fraction", "F", split.validation_fraction,
              "The share held out to choose the epoch; 0 for none")
      .option("--hop", "N", hop, "Samples between windows [a window; a quarter of one for training]")
      .at_least(1)
      .option("--seed", "N", seed, "For the split, the noise and training")
      .option("--threads", "N", threads, "The most threads to use; results do not depend on it")
      .at_least(1);
}

}  // namespace rkhsnet::cli
