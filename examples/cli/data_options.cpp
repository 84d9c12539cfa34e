#include "data_options.hpp"

#include "files.hpp"

namespace rkhsnet::cli {
namespace {

/// In "load=1,2,size=007", a piece without '=' is one more value for the column before it.
std::map<std::string, std::set<std::string>> parse_where(const std::vector<std::string>& conditions) {
  std::map<std::string, std::set<std::string>> where;
  for (const std::string& condition : conditions) {
    detail::Cells pieces;
    detail::RowReader(condition, ",").next(pieces);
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
      .choice("--decimal", decimal_names, options.decimal, "The decimal mark of a text file that leaves it open")
      .option("--separator", "NAME", options.separator,
              "What splits a text file's columns: comma, semicolon, tab, space, a character, or several as comma+space")
      .option("--skip-rows", "N", options.skip_rows, "Lines to pass over at the top of a text file")
      .at_least(0)
      .option("--encoding", "NAME", options.encoding,
              "Of a text file that is not UTF-8, such as utf-16 or windows-1252")
      .option("--time-column", "NAME", options.time_column, "The name or number of the column of times, or none")
      .choice("--time-unit", time_unit_names, options.time_unit, "The unit of those times")
      .flag("--window-per-row", options.window_per_row, "Each row of a table or an array is one window")
      .option("--label-column", "NAME", options.label_column,
              "The same, with labels in this column: a name, a number, or last")
      .option("--labels", "FILE", options.labels, "The same, with labels in this file: NPY, or a line for each");
}

void SelectionOptions::add_to(Command& command) {
  command.option("--label", "COLUMN", label, "The manifest's column of classes")
      .option("--group", "COLUMN", group, "The column of bearings or machines, if not \"group\"");
  add_unlabelled_to(command);
}

void SelectionOptions::add_unlabelled_to(Command& command) {
  command.option("--where", "COLUMN=VALUE,...", where, "Use only the rows that have one of these values");
  add_read_options(command, reading);
  command.option("--rpm", "N", rpm, "The shaft speed, for rows that give none").positive();
  bearing.add_to(command);
}

std::vector<LabelledRecording> SelectionOptions::load(const std::string& path,
                                                      const std::vector<std::filesystem::path>& outputs,
                                                      Index threads) const {
  return read_data(input_path(path), selection(), outputs, threads);
}

DataSelection SelectionOptions::selection() const {
  return {label, group, parse_where(where), reading, rpm, bearing.orders()};
}

void BearingOptions::add_to(Command& command) {
  command
      .list("--geometry", "BALLS,BALL_DIAMETER,PITCH_DIAMETER[,ANGLE]", geometry,
            "The bearing, with both diameters in one unit, and the contact angle in degrees")
      .list("--orders", "BPFO,BPFI,BSF,FTF", stated_orders,
            "Or its fault frequencies over the shaft speed; BSF is the ball's spin");
}

std::optional<FaultOrders> BearingOptions::orders() const {
  std::optional<FaultOrders> result;
  check_usage([&] {
    require(geometry.empty() || stated_orders.empty(), "give either --geometry or --orders");
    if (!geometry.empty()) {
      require((geometry.size() == 3 || geometry.size() == 4) && geometry[0] == std::round(geometry[0]) &&
                  std::abs(geometry[0]) < 1000,
              "--geometry takes the number of balls, their diameter, the pitch diameter and any contact angle, as in "
              "9,7.94,39.04");
      const double angle = geometry.size() == 4 ? geometry[3] / 180 * std::numbers::pi : 0;
      result = FaultOrders::of({static_cast<int>(geometry[0]), geometry[1], geometry[2], angle});
    } else if (!stated_orders.empty()) {
      require(stated_orders.size() == 4, "--orders takes BPFO, BPFI, BSF and FTF, as in 3.585,5.415,2.357,0.398");
      result = {stated_orders[0], stated_orders[1], stated_orders[2], stated_orders[3]};
    }
    if (result) result->validate();
  });
  return result;
}

void DataOptions::add_to(Command& command) {
  command.option("DATA", "", path, "A CSV manifest, or a folder with one sub-folder for each class").required();
  selection.add_to(command);
  command
      .choice("--split", split_method_names, split.method,
              "auto holds out groups, else recordings, else blocks of time")
      .option("--test-fraction", "F", split.test_fraction, "The share held out for the test; 0 for none")
      .option("--validation-fraction", "F", split.validation_fraction,
              "The share held out to choose the epoch or to check the model; 0 for none")
      .option("--hop", "N", hop, "Samples between windows [a window; a quarter of one for training]")
      .at_least(1)
      .option("--seed", "N", seed, "For the split, the noise and training")
      .option("--threads", "N", threads, "The most threads to use; results do not depend on it")
      .at_least(1);
}

}  // namespace rkhsnet::cli
