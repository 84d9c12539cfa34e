#include <iostream>
#include <rkhsnet/deploy/baseline_file.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

struct LearnBaseline {
  std::vector<std::string> paths;
  std::string output;
  SelectionOptions selection;
  Index threads = 1;
  bool json = false;

  void run() const {
    check_usage([&] { require(!output.empty(), "-o needs the name of a file"); });
    const std::vector<ListedRecording> list = list_data(paths, selection.selection(), output);
    check_model_output(output);
    const auto timed = std::ranges::count_if(list, [](const ListedRecording& listed) { return listed.rpm > 0; });
    BaselineResult<float> result = learn_baseline(std::ssize(list), reader_of(list), timed == std::ssize(list));
    const Baseline<float>& baseline = result.baseline;
    if (timed > 0 && timed < std::ssize(list))
      result.remarks.push_back({concat("only ", timed, " of the ", list.size(), " rows have an rpm, so none is used")});
    note_groups(list, result.remarks);
    print_remarks(result.remarks);
    save_baseline(baseline, output);
    const auto above = std::ranges::count_if(result.held_out, [](double index) { return index > 1; });
    if (json) {
      Json all = json_of(baseline);
      all.update({{"recordings", result.recordings},
                  {"snapshots", result.levels.size()},
                  {"held_out", result.held_out},
                  {"notes", with_advice(result.remarks)}});
      return print_json(all);
    }
    std::cout << "Learned from " << counted(result.recordings, "recording") << ", as "
              << counted(result.levels.size(), "snapshot") << ". Held out in turn, " << above << " of "
              << result.held_out.size() << " lay above the warning's threshold.\n\n"
              << table(table_of(baseline), "l") << "\nSaved the baseline as " << printable(output) << '\n';
  }
};

}  // namespace

void add_baseline(Program& program) {
  const auto options = std::make_shared<LearnBaseline>();
  Command command =
      program.command("baseline", "Learn a machine's normal state from healthy recordings, with no labels",
                      "rkhsnet baseline healthy/ --rpm 1480 -o pump.safetensors");
  command.option("DATA", "", options->paths, "Recordings, or folders or manifests of them, oldest first")
      .required()
      .option("-o,--output", "MODEL", options->output, "The file to write")
      .required();
  options->selection.add_unlabelled_to(command);
  command.option("--threads", "N", options->threads, "The most threads to use; one keeps up with reading")
      .at_least(1)
      .flag("--json", options->json, "Print the result as JSON")
      .action([options] { options->run(); });
}

}  // namespace rkhsnet::cli
