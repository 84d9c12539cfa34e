#include <array>
#include <iostream>
#include <rkhsnet/io/channel_choice.hpp>
#include <rkhsnet/io/time_steps.hpp>
#include <rkhsnet/rkhs/blind_regression.hpp>
#include <rkhsnet/rkhs/denoise.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

/// When the samples of the input and of the output are.
struct Timing {
  std::string name = "sample";
  std::vector<double> times;   ///< Of the output.
  std::optional<double> rate;  ///< Of the output, if it is even.
  std::optional<double> steps_a_second;
  std::vector<double> from;  ///< In median steps from the first sample.
  std::vector<double> to;    ///< Likewise. Empty if they are the same.
  Index samples;             ///< Of the input.
  bool even = true;

  /// Unless the times are `needed`, those of an even recording are left out, to save their memory.
  Timing(const Recording& recording, std::optional<double> output_rate, bool needed)
      : rate(recording.rate), steps_a_second(recording.rate), samples(recording.length()) {
    const auto& own = recording.channels.front().times;
    if (!own && !needed && !output_rate) return;
    from.resize(to_size(samples));
    std::iota(from.begin(), from.end(), 0.0);
    times = own ? own->values : from;
    even = !own || (own->even && own->gaps.empty());
    if (own) name = own->name;
    if (rate && !(own && name == "time_s" && same_rate(*rate, 1 / own->step))) {  // Then the rate says what a step is.
      for (double& time : times) time /= *rate * (own ? own->step : 1);
      name = "time_s";
    }
    if (!even) {
      const double step = own->even ? (rate ? 1 / *rate : own->step) : median_step(times);
      for (std::size_t i = 1; i < times.size(); ++i) {
        const bool rounded = own->even && !std::ranges::binary_search(own->gaps, i);
        from[i] = rounded ? from[i - 1] + 1 : (times[i] - times[0]) / step;
      }
      if (rate) steps_a_second = 1 / step;
      rate.reset();
    }
    if (output_rate) read_at(*output_rate);
  }

  void read_at(double output_rate) {
    if (!steps_a_second) fail(Remedy::rate, "it gives no sample rate, which --output-rate needs");
    const double count = std::floor(from.back() / *steps_a_second * output_rate + 1e-6) + 1;
    require(count <= 1e8, "at ", output_rate, " Hz the output would have ", count, " samples; the limit is 100000000");
    const double first = times.front();
    times.resize(static_cast<std::size_t>(count));
    for (std::size_t i = 0; i < times.size(); ++i) {
      times[i] = first + static_cast<double>(i) / output_rate;
      to.push_back(static_cast<double>(i) * *steps_a_second / output_rate);
    }
    rate = output_rate;
  }
};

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
    recording = within(input, [&] { return choose_channels(recording, choice, reading.rate); });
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
    std::vector<DenoisedChannel> channels;
    channels.reserve(recording.channels.size());
    for (Channel& channel : recording.channels) channels.push_back(smooth(std::move(channel), timing));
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
      .flag("--error-bars", job->error_bars, "Write each value's standard deviation beside it");
  add_read_options(command, job->reading);
  command.flag("--json", job->json, "Print the result as JSON").action([job] { job->run(); });
}

}  // namespace rkhsnet::cli
