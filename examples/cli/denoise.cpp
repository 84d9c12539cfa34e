#include <array>
#include <iostream>
#include <rkhsnet/io/channel_choice.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

struct Denoise {
  std::string input;
  std::string output;
  ReadOptions reading;
  std::optional<double> sigma2;
  std::optional<double> lambda;
  std::optional<double> cutoff;
  bool json = false;

  [[nodiscard]] Smoother smoother_for(std::optional<double> rate) const {
    if (!cutoff) return {{sigma2.value_or(0)}, lambda.value_or(0)};
    if (!rate) fail(input, " gives no sample rate, so --cutoff needs --rate");
    const double lowest = *rate / 400;
    require(*cutoff >= lowest && *cutoff < *rate / 2, "at a rate of ", *rate, " Hz, --cutoff must be at least ", lowest,
            " Hz and under ", *rate / 2, " Hz");
    return Smoother::with_cutoff(*cutoff / *rate);
  }

  void run() const {
    check_usage([&] {
      require(cutoff ? !sigma2 && !lambda : sigma2 && lambda, "give either --sigma2 and --lambda, or --cutoff");
      require(!output.empty(), "-o needs the name of a file");
      if (!cutoff) static_cast<void>(smoother_for({}));
    });
    check_output(output, std::array{std::filesystem::path(input)});
    Recording recording = read_signals(input, reading);
    recording = within(input, [&] { return choose_channels(recording, reading.channel, reading.rate); });
    require(recording.channels.size() == 1, "denoise takes one channel at a time");
    print_remarks(recording.remarks);
    const Smoother smoother = smoother_for(recording.rate);
    const double rms_before = level_of<double>(recording.channels.front().samples).rms();
    const std::vector<double> after = smoother.apply(recording.channels.front().samples);
    recording.channels.clear();  // Writing needs the room.
    write_signal(output, after, recording.rate);

    const double rms_after = level_of<double>(after).rms();
    if (json) {
      Json result{{"output", output},
                  {"samples", after.size()},
                  {"rate", json_of(recording.rate)},
                  {"rms_before", rms_before},
                  {"rms_after", rms_after}};
      result.update(json_of(smoother, recording.rate));
      return print_json(result);
    }
    std::cout << "Smoothed " << after.size() << " samples with " << smoother_text(smoother, recording.rate)
              << ".\nThe RMS went from " << rounded(rms_before) << " to " << rounded(rms_after) << ". Saved as "
              << printable(output) << '\n';
  }
};

}  // namespace

void add_denoise(Program& program) {
  const auto denoise = std::make_shared<Denoise>();
  Command command = program.command("denoise", "Smooth one recording with the RKHS filter",
                                    "rkhsnet denoise pump.wav --cutoff 4000 -o smooth.wav");
  command.option("FILE", "", denoise->input, "A recording: MAT, WAV, FLAC, NPY or text")
      .required()
      .option("-o,--output", "FILE", denoise->output, "The .wav, .npy, .mat, .csv or .txt file to write")
      .required()
      .option("--cutoff", "HZ", denoise->cutoff, "Where the gain is 3 dB down")
      .positive()
      .option("--sigma2", "S", denoise->sigma2, "The Gaussian kernel's width, in samples squared")
      .option("--lambda", "L", denoise->lambda, "The regularisation: more smooths more");
  add_read_options(command, denoise->reading);
  command.flag("--json", denoise->json, "Print the result as JSON").action([denoise] { denoise->run(); });
}

}  // namespace rkhsnet::cli
