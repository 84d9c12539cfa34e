#include <array>
#include <iostream>
#include <rkhsnet/core/parallel.hpp>
#include <rkhsnet/io/channel_choice.hpp>
#include <rkhsnet/rkhs/blind_regression.hpp>
#include <rkhsnet/rkhs/denoise.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "results.hpp"
#include "sample_timing.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

struct DenoisedChannel : Denoised<double> {
  std::string name;
  std::vector<double> deviations;
  Level before;
};

struct Denoise {
  std::string input;
  std::string output;
  ReadOptions reading;
  std::optional<double> sigma2;
  std::optional<double> lambda;
  std::optional<double> cutoff;
  std::optional<double> output_rate;
  Index threads = Threads::of_machine();
  bool error_bars = false;
  bool json = false;

  [[nodiscard]] std::string extension() const { return lower_case(std::filesystem::path(output).extension().string()); }
  [[nodiscard]] bool holds_times() const { return extension() != ".wav" && extension() != ".npy"; }

  [[nodiscard]] Smoother given_smoother(std::optional<double> rate) const {
    if (sigma2) return {GaussianKernel{*sigma2}, lambda.value_or(0)};
    if (!rate) fail(input, " gives no sample rate, so --cutoff needs --rate");
    const double lowest = *rate / 400;
    require(*cutoff >= lowest && *cutoff < *rate / 2, "at a rate of ", *rate, " Hz, --cutoff must be at least ", lowest,
            " Hz and under ", *rate / 2, " Hz");
    return Smoother::with_cutoff(*cutoff / *rate);
  }

  [[nodiscard]] DenoisedChannel smooth(Channel channel, const Timing& timing) const {
    DenoisedChannel result;
    result.name = channel.name;
    result.before = level_of<double>(channel.samples);
    const auto given = sigma2 || cutoff ? std::optional(given_smoother(timing.steps_a_second)) : std::nullopt;
    if (timing.even && !error_bars && !output_rate) {
      static_cast<Denoised<double>&>(result) = denoise(std::move(channel.samples), given);
      return result;
    }
    const RegressionSettings settings =
        given ? RegressionSettings{given->kernel(), given->lambda()} : fit_bands(timing.from, channel.samples);
    const KernelRegression regression(timing.from, channel.samples, settings.kernel, settings.lambda);
    result.smoother = Smoother(settings.kernel, settings.lambda);
    result.samples = output_rate ? regression.values_at(timing.to) : regression.fitted();
    if (!given && !output_rate) result.spikes = detail::keep_spikes<double>(channel.samples, result.samples);
    if (error_bars) result.deviations = regression.deviations_at(output_rate ? timing.to : timing.from);
    return result;
  }

  void write(const std::vector<DenoisedChannel>& channels, const Timing& timing) const {
    require(timing.rate || timing.even || holds_times(), output,
            " cannot hold uneven times; write .csv or .mat, or give --output-rate");
    Signals signals{.rate = timing.rate};
    if (extension() != ".mat" || timing.name != "sample") signals.times = {timing.name, timing.times};
    for (const DenoisedChannel& channel : channels) {
      const std::string name = is_column_number(channel.name)
                                   ? concat("signal", channels.size() > 1 ? "_" + channel.name : "")
                                   : channel.name;
      signals.columns.push_back({name, channel.samples});
      if (error_bars) signals.columns.push_back({name + "_sd", channel.deviations});
    }
    write_signal(output, signals);
  }

  void print(const std::vector<DenoisedChannel>& channels, const Timing& timing) const {
    const std::optional<double> rate = timing.steps_a_second;
    Json all = Json::array();
    for (const DenoisedChannel& channel : channels) {
      const std::optional<Smoother>& smoother = channel.smoother;
      const Level after = level_of<double>(channel.samples);
      all.push_back({{"channel", channel.name},
                     {"spikes", channel.spikes},
                     {"rms_before", channel.before.rms()},
                     {"rms_after", after.rms()}});
      all.back().update(smoother ? json_of(*smoother, rate) : Json{{"terms", 0}, {"bands", Json::array()}});
      if (json) continue;
      std::cout << (channels.size() > 1 ? printable(channel.name) + ": " : "")
                << (smoother
                        ? concat("Smoothed ", counted(timing.samples, "sample"), timing.even ? "" : " at uneven times",
                                 " with ", smoother->kernel().low_pass() ? "" : "the ", smoother_text(*smoother, rate))
                        : "Nothing in it stands above white noise, so it is left as it was")
                << (channel.spikes > 0
                        ? concat(",\nbut kept ", counted(channel.spikes, "spike"), " too large to be noise")
                        : "")
                << ".\nThe RMS about the mean went from " << rounded(channel.before.deviation) << " to "
                << rounded(after.deviation) << ".\n";
    }
    if (!json) {
      std::cout << "Saved as " << printable(output) << '\n';
      return;
    }
    Json result{{"output", output}, {"samples", channels.front().samples.size()}, {"rate", json_of(timing.rate)}};
    result.update(all.front());
    result["channels"] = all;
    print_json(result);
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
    require(!reading.has_windows(), "denoise takes one recording, and not windows");
    std::string choice = reading.channel;
    if (choice.empty() && recording.channels.size() <= 32) choice = join(recording.names(), "+");
    recording = within(input, [&] { return choose_channels(std::move(recording), choice, reading.rate); });
    for (const Channel& channel : recording.channels) {
      const auto& own = channel.times;
      const auto& first = recording.channels.front().times;
      require(own == first || (own && first && own->values == first->values), Remedy::channel, input,
              ": its channels have different times");
    }
    const Timing timing = within(input, [&] { return Timing(recording, output_rate, error_bars || holds_times()); });
    std::erase(recording.remarks, Remark{std::string(detail::uneven_times)});
    if (output_rate && output_rate < timing.steps_a_second)
      recording.remarks.push_back({"whatever the kernel passes above half of --output-rate is aliased"});
    if (const auto& times = recording.channels.front().times; output_rate && times && !times->gaps.empty())
      recording.remarks.push_back({"within a long gap, the output is only the mean"});
    print_remarks(recording.remarks);
    const std::vector<DenoisedChannel> channels = parallel_map(std::ssize(recording.channels), threads, [&](Index c) {
      return smooth(std::move(recording.channels[to_size(c)]), timing);
    });
    write(channels, timing);
    print(channels, timing);
  }
};

}  // namespace

void add_denoise(Program& program) {
  const auto job = std::make_shared<Denoise>();
  Command command =
      program.command("denoise", "Filter one recording: with no settings, by a kernel that is fitted to it",
                      "rkhsnet denoise pump.wav -o smooth.wav");
  command.option("FILE", "", job->input, "A recording: MAT, HDF5, WAV, FLAC, NPY or text")
      .required()
      .option("-o,--output", "FILE", job->output, "The .wav, .npy, .mat, .csv or .txt file to write")
      .required()
      .option("--cutoff", "HZ", job->cutoff, "Where the gain is 3 dB down")
      .positive()
      .option("--sigma2", "S", job->sigma2, "The Gaussian kernel's width, in squares of the median step")
      .option("--lambda", "L", job->lambda, "The regularisation: more smooths more")
      .option("--output-rate", "HZ", job->output_rate, "Write the result on an even grid at this rate")
      .positive()
      .option("--threads", "N", job->threads, "The most channels to work on at once")
      .at_least(1)
      .flag("--error-bars", job->error_bars, "Write each value's standard deviation beside it");
  add_read_options(command, job->reading);
  command.flag("--json", job->json, "Print the result as JSON").action([job] { job->run(); });
}

}  // namespace rkhsnet::cli
