#pragma once

// Needs matio, zlib, libsndfile and HDF5.

#include <filesystem>
#include <mutex>
#include <optional>
#include <span>

#include "rkhsnet/io/even_grid.hpp"
#include "rkhsnet/io/hdf5.hpp"
#include "rkhsnet/io/mat.hpp"
#include "rkhsnet/io/npy.hpp"
#include "rkhsnet/io/text.hpp"
#include "rkhsnet/io/wav.hpp"

namespace rkhsnet {
namespace detail {

/// Calls `read` with the path of a file that has these bytes. The libraries must seek, which they cannot in a pipe.
template <class Read>
Recording from_seekable(const std::filesystem::path& path, std::string bytes, Read read) {
  namespace fs = std::filesystem;
  static std::mutex one_at_a_time;  // HDF5 is not safe on two threads, nor libsndfile's error message.
  const std::scoped_lock lock(one_at_a_time);
  std::optional<PendingFile> copy;
  if (!fs::is_regular_file(path)) {
    fs::permissions(copy.emplace(fs::temp_directory_path() / "rkhsnet-input").path(),
                    fs::perms::owner_read | fs::perms::owner_write);
    append_and_sync(copy->path(), bytes);
  }
  std::string().swap(bytes);
  return read(copy ? copy->path() : path);
}

/// From a vector in an NPY file, or a text file with a line for each, after any heading.
inline std::vector<std::string> read_labels(const std::string& path, std::size_t windows) {
  return within(path, [&] {
    const std::string bytes = read_file(path);
    std::vector<std::string> labels;
    if (bytes.starts_with(npy_magic)) {
      require(bytes.substr(0, 32).find_first_of("US", 10) == nowhere && bytes.substr(0, 32).find("|O") == nowhere,
              "it holds words; save those as text, with a line for each");
      const Recording array = parse_npy(bytes, {.time_column = "none"});
      require(array.channels.size() == 1, "it must have one label for each window, and not a row of them");
      for (const double value : array.channels.front().samples) append_number(value, labels.emplace_back());
      return labels;
    }
    require(is_utf8(table_text(bytes, Remedy::none)), "it is not UTF-8 text");
    RowReader reader(without_bom(bytes), "");
    for (Cells cells; reader.next(cells);) labels.push_back(label_in(cells.front()));
    if (labels.size() == windows + 1 && std::ranges::count(labels, labels.front()) == 1) labels.erase(labels.begin());
    require(labels.size() == windows, "it has ", labels.size(), " lines, but there are ", windows,
            " windows; remove any heading");
    return labels;
  });
}

}  // namespace detail

/// All the signals of a MAT, HDF5, WAV, FLAC, NPY or text file, which may be a pipe. The contents decide which it is,
/// and not the name.
inline Recording read_all_channels(const std::filesystem::path& path, const ReadOptions& options = {}) {
  Recording recording = within(path.string(), [&] {
    std::string bytes = read_file(path);
    if (is_wav_or_flac(bytes)) return detail::from_seekable(path, std::move(bytes), read_wav);
    if (bytes.starts_with(npy_magic)) return parse_npy(bytes, options);
    if (bytes.starts_with(hdf5_magic))
      return detail::from_seekable(path, std::move(bytes), [&](const auto& file) { return read_hdf5(file, options); });
    if (is_mat(bytes))
      return detail::from_seekable(path, std::move(bytes), [&](const auto& file) { return read_mat(file, options); });
    if (const std::string extension = lower_case(path.extension().string());
        detail::is_among(extension, " .mat .wav .flac .npy .h5 .hdf5 ")) {
      require(bytes.size() >= 128 || bytes.find_first_of("\r\n") != std::string::npos,
              "the file is empty or truncated: it has only ", bytes.size(), " bytes");
      detail::refuse_other_formats(bytes);
      require(bytes.find('\0') >= 128, "it does not start as a ", extension, " file should");
    }
    return parse_text(bytes, options);
  });
  if (options.labels.empty()) return recording;
  const auto stacked =
      std::ranges::find_if(recording.channels, [](const Channel& channel) { return channel.window > 0; });
  require(stacked != recording.channels.end(), path.string(), " has no rows of windows for the labels");
  recording.labels = detail::read_labels(options.labels, stacked->samples.size() / to_size(stacked->window));
  return recording;
}

namespace detail {

inline Recording chosen_signals(const std::filesystem::path& path, Recording whole, const ReadOptions& options) {
  return within(path.string(),
                [&] { return on_even_grid(choose_channels(std::move(whole), options.channel, options.rate)); });
}

/// Without the file's checksum, which takes longer than the reading and serves only a model's provenance.
inline Recording read_unlabelled(const std::filesystem::path& path, const ReadOptions& options) {
  return chosen_signals(path, read_all_channels(path, options), options);
}

}  // namespace detail

/// The channels of a file that the options choose, with finite samples on an even grid.
inline Recording read_recording(const std::filesystem::path& path, const ReadOptions& options = {}) {
  Recording whole = read_all_channels(path, options);
  const std::uint64_t checksum = whole.checksum();
  Recording chosen = detail::chosen_signals(path, std::move(whole), options);
  chosen.file = checksum;
  return chosen;
}

/// Writes channels of one length atomically, as .wav, .npy, .mat, .csv or .txt. WAV keeps their rate, MAT their names
/// and times, and text all three. With no times, those of text follow from the rate.
inline void write_recording(const std::filesystem::path& path, const Signals& signals) {
  within(path.string(), [&] {
    const std::string extension = lower_case(path.extension().string());
    if (extension == ".wav") return write_wav(path, signals);
    if (extension == ".mat") return write_mat(path, signals);
    require(extension == ".npy" || extension == ".csv" || extension == ".txt",
            "its name must end in .wav, .npy, .mat, .csv or .txt");
    std::vector<double> copy;
    PendingFile(path).commit(extension == ".npy" ? format_npy(signals.interleaved(copy), signals.columns.size())
                                                 : format_text(signals));
  });
}

inline void write_recording(const std::filesystem::path& path, std::span<const double> samples,
                            std::optional<double> rate) {
  write_recording(path, {.columns = {{"signal", samples}}, .rate = rate});
}

}  // namespace rkhsnet
