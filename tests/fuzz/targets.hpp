#pragma once

// The parsers that this project wrote, each with what must hold for any bytes at all. An Error is a right answer. Any
// other exception is a finding.

#include <array>
#include <rkhsnet/deploy/baseline_file.hpp>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/diagnosis/condition/rises.hpp>
#include <rkhsnet/io/labelled_data.hpp>
#include <rkhsnet/io/sample_feed.hpp>
#include <stdexcept>

#include "support/files.hpp"
#include "support/npy_file.hpp"

namespace rkhsnet::test {

struct FuzzTarget {
  std::string_view name;
  bool (*accepts)(std::string_view bytes);
  std::vector<std::string> (*seeds)();  ///< All of which it accepts.
};

inline void hold(bool property, const char* what) {
  if (!property) throw std::logic_error(what);
}

template <class Work>
auto unless_refused(Work work) -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const Error&) {
    return std::nullopt;
  }
}

inline void check_recording(const Recording& recording, std::size_t bytes) {
  hold(!recording.channels.empty() && recording.length() > 0, "it has samples");
  hold(recording.channels.size() * to_size(recording.length()) <= bytes, "no sample is invented");
  hold(!recording.rate || (*recording.rate > 0 && std::isfinite(*recording.rate)), "the rate is a rate");
  for (const Channel& channel : recording.channels)
    hold(std::ssize(channel.samples) == recording.length(), "the channels are in step");
}

inline bool accepts_text(std::string_view bytes) {
  for (const ReadOptions& options : {ReadOptions{.channel = "2+x*", .decimal = Decimal::point},
                                     {.channel = "1", .decimal = Decimal::comma},
                                     {.label_column = "last"},
                                     {.time_column = "2", .skip_rows = 1, .separator = "comma+space"},
                                     {.encoding = "utf-16"}})
    unless_refused([&] { return choose_channels(parse_text(bytes, options), options.channel); });
  const auto read = [](std::string_view text) {
    return unless_refused([&] {
      const Recording recording = parse_text(text);
      check_recording(recording, text.size());
      std::vector<double> all{recording.rate.value_or(0)};
      for (const Channel& channel : recording.channels)
        all.insert(all.end(), channel.samples.begin(), channel.samples.end());
      hold(std::ranges::all_of(all, [](double value) { return std::isfinite(value); }), "the samples are finite");
      return all;
    });
  };
  const auto samples = read(bytes);
  const auto file = unless_refused([&] { return parse_text(bytes); });
  const auto streamed = unless_refused([&] {
    std::istringstream in{std::string(bytes)};
    SampleFeed feed(in, SampleFormat::text, file ? std::ssize(file->channels) : 1);
    std::vector<double> first;
    for (auto frame = feed.next(); !frame.empty(); frame = feed.next()) first.push_back(frame[0]);
    return first;
  });
  if (file && streamed && bytes.find('"') == std::string_view::npos &&
      std::ranges::count_if(bytes, [](char c) { return c == '\n' || c == '\r'; }) < 64)
    hold(*streamed == file->channels[0].samples || file->length() > 32, "a stream gives what its file does");
  if (bytes.find_first_of("\r\xEF") == std::string_view::npos) {
    std::string windows = "\xEF\xBB\xBF";
    for (const char c : bytes) windows += c == '\n' ? "\r\n" : std::string(1, c);
    hold(read(windows) == samples, "a byte order mark and CRLF change nothing");
  }
  return samples.has_value();
}

inline std::vector<std::string> text_seeds() {
  return {"x,y\n0.5,-1.25\n-0.125,2\n3,0.001\n",
          "Sample rate: 25.6 kHz\n\ntime;x;\nms;g;\n0,0;\"1.250,5\";\n0,5;-2;\n1,0;3e2;\n1,5;4;\n",
          "Delta_X\t3,906E-5\nX_Value\ta\tComment\n\t0,9\n\t0,5\tok\n\t0,6\n",
          "2024-03-01T23:59:59.998 4 7\n2024-03-01T23:59:59.999 2 1\n2024-03-02T00:00:00.000 3 9\n",
          "accel\n7,5\n1,25\n",
          ";Rate,400\n;Headers,micros,a\n4294967000,3\n704,1\n1704,2\n; end\n2704,",
          "X,CH1,Start,Increment,\nSequence,Volt,-2e-03,1e-04\n0,0.5,\n1,0.25,\n2,1,\n",
          ",0,1,label\n0,0.5,0.1,a\n1,0.2,0.3,b\n2,0.7,0.1,a\n",
          "5 3 1 4 1 5 9 2 6 5 3 5 8 9 7 9 3 2 3 8 4 6 2 6 4 3 3 8 3 2 7 9 5 0 2 8 8 4\n"};
}

inline bool accepts_manifest(std::string_view bytes) {
  static_cast<void>(is_manifest(bytes));
  const auto manifest = unless_refused([&] { return parse_manifest(bytes); });
  if (!manifest) return false;
  hold(manifest->has("path") && !manifest->rows.empty(), "it lists files");
  for (const Manifest::Row& row : manifest->rows) {
    for (const auto& [column, cell] : row.cells)
      hold(manifest->has(column) && !nlohmann::json(cell).dump().empty(), "a cell is UTF-8, in a column");
    static_cast<void>(manifest->path_of(row));
    hold(unless_refused([&] { return detail::position_in(*manifest, row, "start").value_or(0); }).value_or(0) >= 0,
         "a start is a position");
    unless_refused([&] { return detail::part_in(row); });
  }
  return true;
}

inline std::vector<std::string> manifest_seeds() {
  return {"path,label,start,split\né/one.csv,\"007, \"\"bad\"\"\",12,train\n# no row\ntwo.csv,-1\n",
          "\xEF\xBB\xBFMy rig;;\r\n Path ;LABEL;Start;\r\na\\one.csv;外圈;1,0;\r\n;;;\r\n"};
}

inline bool accepts_npy(std::string_view bytes) {
  for (const ReadOptions& options : {ReadOptions{.window_per_row = true}, {.label_column = "last"}}) {
    if (const auto windows = unless_refused([&] { return parse_npy(bytes, options); }))
      check_recording(*windows, bytes.size());
  }
  const auto recording = unless_refused([&] { return parse_npy(bytes); });
  if (recording) check_recording(*recording, bytes.size());
  return recording.has_value();
}

inline std::vector<std::string> npy_seeds() {
  std::string timed;
  for (int i = 0; i < 40; ++i) encode(i % 2 == 0 ? static_cast<float>(i) / 64 : static_cast<float>(i % 7), timed);
  return {format_npy(std::array{1.0, -2.5, 4.0}), npy_file(">i2", "True", "(2, 3)", "abcdefghijkl"),
          npy_file("<f4", "False", "(20, 2)", timed), npy_file("<f4", "True", "(4, 1, 10)", timed)};
}

/// A mutation would hardly ever get past the header's size and the checksum, so those are also tried mended.
inline bool accepts_model(std::string_view bytes) {
  unless_refused([&] { return model_from_bytes(bytes); });
  const std::size_t end = bytes.find("]}}", 8);
  if (end == std::string_view::npos) return false;
  std::string mended;
  encode<std::uint64_t>(std::min(bytes.find_first_not_of(' ', end + 3), bytes.size()) - 8, mended);
  const auto whole = unless_refused([&] {
    Safetensors file = Safetensors::from_bytes(mended.append(bytes.substr(8)));
    file.metadata.try_emplace("model");
    file.metadata["checksum"] = detail::model_checksum(file);
    return file.to_bytes();
  });
  if (!whole) return false;
  const auto monitored = unless_refused([&] {
    const Baseline<float> baseline = baseline_from_bytes(*whole);
    Random random;
    std::vector<double> samples(to_size(baseline.channels() * baseline.snapshot));
    for (double& sample : samples) sample = random.normal();
    Monitor(baseline, {.rpm = baseline.rpm}).push(samples, [&](const Health& health) { rises_of(baseline, health); });
    return true;
  });
  const auto model = unless_refused([&] { return model_from_bytes(*whole); });
  if (!model) return monitored.has_value();
  if (const auto saved = unless_refused([&] { return model_to_bytes(*model); }))
    hold(unless_refused([&] { return model_to_bytes(model_from_bytes(*saved)); }) == saved,
         "what is saved comes back whole");
  return true;
}

inline std::vector<std::string> model_seeds() {
  Sequential<float> convolutions({1, 12});
  convolutions.add<RkhsDenoiser>({.sigma2 = 2, .train_sigma = true})
      .add<Conv1d>({.filters = 2, .kernel = 3, .stride = 2, .padding = {3, 1}})
      .add<BatchNorm1d>()
      .add<Branches>({.branches = {Branch<float>().add<Relu>().add<MaxPool1d>({.size = 2}),
                                   Branch<float>().add<AvgPool1d>({.size = 2})}})
      .add<Dropout>({.rate = 0.1})
      .add<Dense>({.units = 2});
  Sequential<float> features({2, 4});
  features.add<FftMagnitude>().add<Statistics>().add<GramRow>({.centres = 2}).add<Standardise>().add<Tanh>();
  Sequential<float> bands({1, 64});
  bands.add<RkhsBands>({.bands = Baseline<float>::bands});
  const std::vector<double> levels(Baseline<float>::bands + 1, 1);
  const Baseline<float> baseline{bands, {1}, 1000, {}, {"x"}, 64, {0}, levels, levels, levels, levels};
  return {baseline_to_bytes(baseline),
          model_to_bytes<float>({convolutions,
                                 {"a", "b"},
                                 {Scale::dataset, {{0, 2}}, {{1, 3}}},
                                 1000,
                                 "m",
                                 {"x"},
                                 {{{1, 2, 3, 0, 9}}, 4, "time"}}),
          model_to_bytes<float>({features, {"a", "b"}})};
}

/// The checks of sizes that go before matio and libsndfile.
inline bool accepts_sizes(std::string_view bytes) {
  return unless_refused([&] {
           is_wav_or_flac(bytes) ? detail::require_whole_wav(bytes) : detail::require_whole_mat(bytes);
           return true;
         })
      .has_value();
}

inline std::vector<std::string> size_seeds() {
  const Scratch scratch;
  std::vector<std::string> seeds;
  for (const char* name : {"x.mat", "x.wav"}) {
    write_recording(scratch / name, std::array{1.0, 0.5, 2.0}, 8000);
    seeds.push_back(read_file(scratch / name));
  }
  return seeds;
}

inline constexpr std::array<FuzzTarget, 5> fuzz_targets{{{"text", accepts_text, text_seeds},
                                                         {"manifest", accepts_manifest, manifest_seeds},
                                                         {"npy", accepts_npy, npy_seeds},
                                                         {"model", accepts_model, model_seeds},
                                                         {"sizes", accepts_sizes, size_seeds}}};

}  // namespace rkhsnet::test
