#pragma once

// The library's readers and writers of recordings, compiled once for all commands.

#include <filesystem>
#include <functional>
#include <optional>
#include <rkhsnet/diagnosis/data/recording.hpp>
#include <rkhsnet/io/listed_recording.hpp>
#include <rkhsnet/io/manifest.hpp>
#include <rkhsnet/io/signals.hpp>
#include <span>
#include <string>

namespace rkhsnet::cli {

/// "-" stands for standard input.
std::filesystem::path input_path(const std::string& name);

/// All signals of a file.
Recording read_signals(const std::filesystem::path& path, const ReadOptions& options);
void write_signal(const std::filesystem::path& path, const Signals& signals);

/// Checks first that each output, unless it is empty, can be written and is not the manifest or a file that it lists.
std::vector<LabelledRecording> read_data(const std::filesystem::path& path, const DataSelection& selection = {},
                                         const std::vector<std::filesystem::path>& outputs = {}, Index threads = 1);

/// Recordings, manifests and folders. It checks `output` likewise.
std::vector<ListedRecording> list_data(const std::vector<std::string>& paths, const DataSelection& selection,
                                       const std::filesystem::path& output);

/// Reads a row of a list that outlives it.
std::function<LabelledRecording(Index)> reader_of(const std::vector<ListedRecording>& list);

/// Reads each row and gives it to `work`, with its place. An error in one does not stop the rest. Returns those errors.
Remarks for_each_recording(const std::vector<ListedRecording>& list, Index threads,
                           const std::function<void(std::size_t, const LabelledRecording&, Index thread)>& work);

/// Throws with all of them. `what` is what could not be done, such as "diagnosed".
void require_no_failures(Remarks failures, std::size_t recordings, std::string_view what);

/// Returns the manifest's path.
std::filesystem::path write_data(std::span<const LabelledRecording> rows, const std::filesystem::path& folder);

/// Throws now, before any long work, if `output` cannot be written or is one of the inputs.
void check_output(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs);

/// Throws if a file of this name exists, and is a recording or a manifest by its extension.
void check_model_output(const std::string& output);

/// Remarks on rows of several machines, where one machine's are expected.
void note_groups(const std::vector<ListedRecording>& list, Remarks& remarks);

}  // namespace rkhsnet::cli
