#include "files.hpp"

#include <rkhsnet/io/labelled_data.hpp>

namespace rkhsnet::cli {

Recording read_signals(const std::filesystem::path& path, const ReadOptions& options) {
  return read_all_channels(path, options);
}

void write_signal(const std::filesystem::path& path, std::span<const double> samples, std::optional<double> rate) {
  write_recording(path, samples, rate);
}

std::vector<LabelledRecording> read_data(const std::filesystem::path& path, const DataSelection& selection,
                                         const std::vector<std::filesystem::path>& outputs) {
  const Manifest manifest = read_manifest(path);
  std::vector<std::filesystem::path> inputs{path};
  for (const Manifest::Row& row : manifest.rows) inputs.push_back(manifest.path_of(row));
  for (const std::filesystem::path& output : outputs) check_output(output, inputs);
  return load_recordings(manifest, selection);
}

std::filesystem::path write_data(std::span<const LabelledRecording> rows, const std::filesystem::path& folder) {
  return save_recordings(rows, folder);
}

void check_output(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs) {
  if (output.empty()) return;
  within(output.string(), [&] {
    for (const std::filesystem::path& input : inputs) {
      std::error_code absent;
      require(!std::filesystem::equivalent(output, input, absent), "it is also an input; choose another output");
    }
    const PendingFile trial(output);
  });
}

}  // namespace rkhsnet::cli
