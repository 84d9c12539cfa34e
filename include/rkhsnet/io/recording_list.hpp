#pragma once

// Recordings that need no labels, and are read one at a time. Needs matio, zlib, libsndfile and HDF5.

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "rkhsnet/io/labelled_data.hpp"
#include "rkhsnet/io/listed_recording.hpp"

namespace rkhsnet {

/// It has no label.
inline LabelledRecording read_recording(const ListedRecording& listed) {
  if (listed.failure) std::rethrow_exception(listed.failure);
  LabelledRecording row{.source = listed.path.string(),
                        .recording = listed.recording ? listed.recording
                                                      : std::make_shared<const Recording>(
                                                            detail::read_unlabelled(listed.path, listed.reading)),
                        .start = listed.start,
                        .stop = listed.stop,
                        .rpm = listed.rpm,
                        .orders = listed.orders};
  row.move_to_grid();
  return row;
}

namespace detail {

/// From a column `time` or `date`, or else `hours`. A plain number must be Unix time: a smaller one could count
/// anything.
inline std::optional<Moment> time_in(const Manifest& manifest, const Manifest::Row& row) {
  const std::string cells = concat(row["date"], row["date"].empty() || row["time"].empty() ? "" : " ", row["time"]);
  if (cells.empty()) {
    const std::optional<double> hours = number_in(manifest, row, "hours");
    return hours ? std::optional(Moment{3600 * *hours}) : std::nullopt;
  }
  const std::optional<double> seconds = row["date"].empty() ? parse_number(cells) : std::nullopt;
  return seconds > 3e8 && seconds < 4e9 ? Moment{*seconds, true} : Moment::in(cells);
}

/// Replaces each file of windows by its windows, for which it must be read now. One that cannot be stays, and is
/// reported when its turn comes.
inline std::vector<ListedRecording> with_stored_windows(std::vector<ListedRecording> files) {
  std::vector<ListedRecording> list;
  for (ListedRecording& listed : files) {
    try {
      if (listed.reading.has_windows()) {
        for (const LabelledRecording& row : stored_windows(read_recording(listed))) {
          ListedRecording& window = list.emplace_back(listed);
          std::tie(window.recording, window.start, window.stop) = std::tie(row.recording, row.start, row.stop);
        }
        continue;
      }
    } catch (const Error&) {
      listed.failure = std::current_exception();
    }
    list.push_back(std::move(listed));
  }
  return list;
}

}  // namespace detail

/// The recordings that some paths stand for, in order. Each path is a recording, a manifest, or a folder, whose files
/// are taken by name and at any depth. `selection.where` applies to manifests and folders.
inline std::vector<ListedRecording> list_recordings(std::span<const std::filesystem::path> paths,
                                                    const DataSelection& selection = {}) {
  std::vector<ListedRecording> list;
  for (const std::filesystem::path& path : paths) {
    std::error_code ignored;
    const bool folder = std::filesystem::is_directory(path, ignored);
    if (!folder && !is_manifest_file(path)) {
      require(selection.where.empty(), path.string(), " is a recording, and has no rows to choose from");
      list.push_back({.path = path, .reading = selection.reading, .rpm = selection.rpm, .orders = selection.orders});
      continue;
    }
    Manifest manifest = folder ? within(path.string(), [&] { return list_folder(path, false); }) : read_manifest(path);
    if (folder)
      std::ranges::stable_sort(manifest.rows, {}, [](const Manifest::Row& row) { return natural_key(row["path"]); });
    for (const Manifest::Row& row : detail::select_rows(manifest, selection)) {
      if (folder && is_manifest_file(manifest.path_of(row))) continue;
      list.push_back(detail::within_row(row, [&]() -> ListedRecording {
        require(!row["path"].empty(), "it has no path");
        const LabelledRecording range = detail::range_of(manifest, row, selection);
        return {manifest.path_of(row),
                detail::reading_of(manifest, row, selection.reading),
                range.start,
                range.stop,
                range.rpm,
                range.orders,
                detail::time_in(manifest, row),
                row["group"],
                row["date"] + row["time"]};
      }));
    }
  }
  require(!list.empty(), "there are no recordings");
  return detail::with_stored_windows(std::move(list));
}

/// Reads the recordings of a list, on any number of threads. A file is read once, and kept until all its rows have
/// been. They lack their file's checksum, which only training and evaluation use.
class ListReader {
 public:
  explicit ListReader(std::span<const ListedRecording> list) : list_(list) {
    for (const ListedRecording& listed : list) ++files_[key_of(listed)].rows;
  }

  LabelledRecording operator()(std::size_t row) {
    ListedRecording listed = list_[row];
    File& file = files_.at(key_of(listed));
    const std::scoped_lock lock(file.mutex);
    if (!listed.recording && !listed.failure) {
      try {
        if (!file.recording && !file.failure)
          file.recording = std::make_shared<const Recording>(read_recording(listed.path, listed.reading));
      } catch (const Error&) {
        file.failure = std::current_exception();
      }
      listed.recording = ++file.served % file.rows == 0 ? std::move(file.recording) : file.recording;
      listed.failure = file.failure;
    }
    return read_recording(listed);
  }

 private:
  using Key = std::tuple<std::filesystem::path, std::string, std::optional<double>>;

  struct File {
    std::size_t rows = 0;
    std::size_t served = 0;
    std::mutex mutex{};
    std::shared_ptr<const Recording> recording{};
    std::exception_ptr failure{};
  };

  static Key key_of(const ListedRecording& listed) {
    return {listed.path, listed.reading.channel, listed.reading.rate};
  }

  std::span<const ListedRecording> list_;
  std::map<Key, File> files_;
};

}  // namespace rkhsnet
