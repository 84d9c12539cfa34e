#include <array>
#include <iostream>
#include <rkhsnet/io/channel_choice.hpp>
#include <rkhsnet/rkhs/denoise.hpp>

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

  [[nodiscard]] Smoother given_smoother(std::optional<double> rate) const {
    if (sigma2) return {GaussianKernel{*sigma2}, lambda.value_or(0)};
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
      if (sigma2) static_cast<void>(given_smoother({}));
    });
    check_output(output, std::array{std::filesystem::path(input)});
    Recording recording = read_signals(input_path(input), reading);
    recording = within(input, [&] { return choose_channels(recording, reading.channel, reading.rate); });
    require(!reading.has_windows(), "denoise takes one recording, and not windows");
    require(recording.channels.size() == 1, "denoise takes one channel at a time");
    print_remarks(recording.remarks);
    std::vector<double>& samples = recording.channels.front().samples;
    const double rms_before = level_of<double>(samples).rms();
    const auto given = sigma2 || cutoff ? std::optional(given_smoother(recording.rate)) : std::nullopt;
    const auto [after, smoother, spikes] =
        given ? Denoised<double>{given->apply(samples), given} : denoise(std::move(samples));
    recording.channels.clear();  // Writing needs the room.
    write_signal(output, after, recording.rate);

    const double rms_after = level_of<double>(after).rms();
    if (json) {
      Json result{{"output", output}, {"samples", after.size()},  {"rate", json_of(recording.rate)},
                  {"spikes", spikes}, {"rms_before", rms_before}, {"rms_after", rms_after}};
      result.update(smoother ? json_of(*smoother, recording.rate) : Json{{"terms", 0}, {"bands", Json::array()}});
      return print_json(result);
    }
    std::cout << (smoother
                      ? concat("Smoothed ", after.size(), " samples with ", smoother->kernel().low_pass() ? "" : "the ",
                               smoother_text(*smoother, recording.rate))
                      : "Nothing in it stands above white noise, so it is left as it was")
              << (spikes > 0 ? concat(",\nbut kept ", counted(spikes, "spike"), " too large to be noise") : "")
              << ".\nThe RMS went from " << rounded(rms_before) << " to " << rounded(rms_after) << ". Saved as "
              << printable(output) << '\n';
  }
};

}  // namespace

void add_denoise(Program& program) {
  const auto job = std::make_shared<Denoise>();
  Command command =
      program.command("denoise", "Filter one recording: with no settings, by a kernel that is fitted to it",
                      "rkhsnet denoise pump.wav -o smooth.wav");
  command.option("FILE", "", job->input, "A recording: MAT, WAV, FLAC, NPY or text")
      .required()
      .option("-o,--output", "FILE", job->output, "The .wav, .npy, .mat, .csv or .txt file to write")
      .required()
      .option("--cutoff", "HZ", job->cutoff, "Where the gain is 3 dB down")
      .positive()
      .option("--sigma2", "S", job->sigma2, "The Gaussian kernel's width, in samples squared")
      .option("--lambda", "L", job->lambda, "The regularisation: more smooths more");
  add_read_options(command, job->reading);
  command.flag("--json", job->json, "Print the result as JSON").action([job] { job->run(); });
}

}  // namespace rkhsnet::cli
