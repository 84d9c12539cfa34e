#include "files.hpp"

#include <rkhsnet/core/threads.hpp>
#include <rkhsnet/io/recording_list.hpp>

#include "advice.hpp"

namespace rkhsnet::cli {

std::filesystem::path input_path(const std::string& name) { return name == "-" ? "/dev/stdin" : name; }

Recording read_signals(const std::filesystem::path& path, const ReadOptions& options) {
  return read_all_channels(path, options);
}

void write_signal(const std::filesystem::path& path, const Signals& signals) { write_recording(path, signals); }

std::vector<LabelledRecording> read_data(const std::filesystem::path& path, const DataSelection& selection,
                                         const std::vector<std::filesystem::path>& outputs, Index threads) {
  const Manifest manifest = read_manifest(path, selection.reading);
  std::vector<std::filesystem::path> inputs{path, selection.reading.labels};
  for (const Manifest::Row& row : manifest.rows) inputs.push_back(manifest.path_of(row));
  for (const std::filesystem::path& output : outputs) check_output(output, inputs);
  return load_recordings(manifest, selection, threads);
}

std::vector<ListedRecording> list_data(const std::vector<std::string>& paths, const DataSelection& selection,
                                       const std::filesystem::path& output) {
  std::vector<std::filesystem::path> inputs(paths.size());
  std::ranges::transform(paths, inputs.begin(), input_path);
  std::vector<ListedRecording> list = list_recordings(inputs, selection);
  for (const ListedRecording& listed : list) inputs.push_back(listed.path);
  check_output(output, inputs);
  return list;
}

std::function<LabelledRecording(Index)> reader_of(const std::vector<ListedRecording>& list) {
  return [reader = std::make_shared<ListReader>(list)](Index row) { return (*reader)(to_size(row)); };
}

Remarks for_each_recording(const std::vector<ListedRecording>& list, Index threads,
                           const std::function<void(std::size_t, const LabelledRecording&, Index thread)>& work) {
  Remarks failures(list.size());
  ListReader read(list);
  Threads(threads).run(std::ssize(list), PTRDIFF_MAX, [&](Index job, Index thread) {
    try {
      work(to_size(job), read(to_size(job)), thread);
    } catch (const Error& error) {
      failures[to_size(job)].text = with_advice(error);
    }
  });
  std::erase(failures, Remark());
  return failures;
}

void require_no_failures(Remarks failures, std::size_t recordings, std::string_view what) {
  const std::size_t count = failures.size();
  failures.erase(std::unique(failures.begin(), failures.end()), failures.end());
  require(count == 0,
          recordings > 1 ? concat(count, " of ", recordings, " recordings could not be ", what, ":\n  ") : "",
          join(failures, "\n  "));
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

void check_model_output(const std::string& output) {
  constexpr std::array<std::string_view, 8> data_extensions{".h5",  ".tsv", ".wav", ".flac",
                                                            ".mat", ".npy", ".csv", ".txt"};
  require(!std::filesystem::exists(output) ||
              std::ranges::count(data_extensions, lower_case(std::filesystem::path(output).extension().string())) == 0,
          output, " holds data, which a model must not replace; choose a name such as model.safetensors");
}

void note_groups(const std::vector<ListedRecording>& list, Remarks& remarks) {
  std::set<std::string> groups;
  for (const ListedRecording& listed : list) groups.insert(listed.group);
  if (groups.size() > 1)
    remarks.push_back(
        {concat("the rows are of ", groups.size(),
                " groups, but are taken as one machine's; --where group=", *groups.rbegin(), " chooses one")});
}

}  // namespace rkhsnet::cli
