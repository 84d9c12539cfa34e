#include <iostream>
#include <rkhsnet/deploy/baseline_file.hpp>
#include <rkhsnet/deploy/header_export.hpp>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/deploy/onnx_export.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

struct Export {
  std::string input;
  std::string output;
  BearingOptions bearing;
  Index threads = 1;
  bool json = false;

  void run() const {
    const std::filesystem::path path = output;
    const std::string extension = lower_case(path.extension().string());
    const bool onnx = extension == ".onnx";
    if (!onnx && extension != ".hpp" && extension != ".h")
      throw UsageError("-o needs a name that ends in .onnx or .hpp");
    check_output(path, std::array{std::filesystem::path(input)});
    require(onnx || !std::filesystem::exists(path) || std::filesystem::is_empty(path) ||
                read_file(path, 100).starts_with(exported_header_mark),
            output, " was not written by export, and must not be overwritten; choose another name");
    const std::optional<FaultOrders> orders = bearing.orders();
    std::string bytes;
    std::string use;
    if (within(input, [&] { return is_baseline(read_file(input)); })) {
      require(!onnx, "a baseline exports only as a header, since ONNX has no place for a monitor's states");
      Baseline<float> baseline = load_baseline(input);
      if (orders) baseline.orders = orders;
      bytes = baseline_to_header(baseline, path.stem().string());
      use = concat("A Monitor takes raw samples", baseline.rate ? " at " + rate_text(baseline.rate) : "");
    } else {
      Classifier<float> model = load_model(input);
      if (onnx || orders) model.orders = model.orders_for(orders);
      bytes = onnx ? model_to_onnx(model) : model_to_header(model, path.stem().string());
      use = concat("It takes raw windows of ", model.network.input_shape(),
                   model.rate ? " at " + rate_text(model.rate) : "", model.rpm ? ", and the rpm" : "");
    }
    write_file(path, bytes);
    if (json) return print_json({{"output", output}, {"format", onnx ? "onnx" : "header"}, {"bytes", bytes.size()}});
    std::cout << "Saved as " << printable(output) << ", in " << bytes.size() << " bytes. " << use << ".\n";
  }
};

}  // namespace

void add_export(Program& program) {
  const auto job = std::make_shared<Export>();
  Command command = program.command("export", "Write a model as ONNX, or as a C++ header with its weights built in",
                                    "rkhsnet export model.safetensors -o model.onnx");
  command.option("MODEL", "", job->input, "A model file")
      .required()
      .option("-o,--output", "FILE", job->output,
              "The .onnx or .hpp file to write. pump.hpp defines rkhsnet::exported::make_pump()")
      .required();
  job->bearing.add_to(command);
  command.option("--threads", "N", job->threads, "The most threads to use; an export needs one").at_least(1);
  command.flag("--json", job->json, "Print the result as JSON").action([job] { job->run(); });
}

}  // namespace rkhsnet::cli
