#include <array>
#include <iostream>
#include <rkhsnet/io/channel_choice.hpp>
#include <rkhsnet/rkhs/kernel_fit.hpp>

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

  /// None where the recording has nothing that stands above white noise.
  [[nodiscard]] std::optional<Smoother> choose_smoother(std::span<const double> samples,
                                                        std::optional<double> rate) const {
    if (sigma2) return Smoother({*sigma2}, lambda.value_or(0));
    if (!cutoff) return fit_smoother(samples);
    if (!rate) fail(input, " gives no sample rate, so --cutoff needs --rate");
    const double lowest = *rate / 400;
    require(*cutoff >= lowest && *cutoff < *rate / 2, "at a rate of ", *rate, " Hz, --cutoff must be at least ", lowest,
            " Hz and under ", *rate / 2, " Hz");
    return Smoother::with_cutoff(*cutoff / *rate);
  }

  void run() const {
    check_usage([&] {
      require(sigma2.has_value() == lambda.has_value() && !(cutoff && sigma2),
              "give either --sigma2 and --lambda, or --cutoff, or neither");
      require(!output.empty(), "-o needs the name of a file");
      if (sigma2) static_cast<void>(choose_smoother({}, {}));
    });
    check_output(output, std::array{std::filesystem::path(input)});
    Recording recording = read_signals(input, reading);
    recording = within(input, [&] { return choose_channels(recording, reading.channel, reading.rate); });
    require(recording.channels.size() == 1, "denoise takes one channel at a time");
    print_remarks(recording.remarks);
    std::vector<double>& samples = recording.channels.front().samples;
    const std::optional<Smoother> smoother = choose_smoother(samples, recording.rate);
    const Level before = level_of<double>(samples);
    const double rms_before = before.rms();
    const double offset =
        sigma2 || cutoff || !smoother ? 0 : before.mean;  // A fitted kernel is for the signal less its mean.
    as_array(std::span(samples)) -= offset;
    std::vector<double> after = smoother ? smoother->apply(samples) : samples;
    as_array(std::span(after)) += offset;
    recording.channels.clear();  // Writing needs the room.
    write_signal(output, after, recording.rate);

    const double rms_after = level_of<double>(after).rms();
    if (json) {
      Json result{{"output", output},
                  {"samples", after.size()},
                  {"rate", json_of(recording.rate)},
                  {"rms_before", rms_before},
                  {"rms_after", rms_after}};
      result.update(smoother ? json_of(*smoother, recording.rate) : Json{{"terms", 0}, {"bands", Json::array()}});
      return print_json(result);
    }
    std::cout << (smoother
                      ? concat("Smoothed ", after.size(), " samples with ", smoother->kernel().low_pass() ? "" : "the ",
                               smoother_text(*smoother, recording.rate))
                      : "Nothing in it stands above white noise, so it is left as it was")
              << ".\nThe RMS went from " << rounded(rms_before) << " to " << rounded(rms_after) << ". Saved as "
              << printable(output) << '\n';
  }
};

}  // namespace

void add_denoise(Program& program) {
  const auto denoise = std::make_shared<Denoise>();
  Command command =
      program.command("denoise", "Filter one recording: with no settings, by a kernel that is fitted to it",
                      "rkhsnet denoise pump.wav -o smooth.wav");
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
