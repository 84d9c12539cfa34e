#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rkhsnet/core/file.hpp"
#include "rkhsnet/diagnosis/data/geometry.hpp"
#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/io/delimited.hpp"
#include "rkhsnet/io/read_options.hpp"

namespace rkhsnet {

/// A list of recordings, as text. Column names are in lower case.
struct Manifest {
  struct Row {
    Index line = 0;
    std::map<std::string, std::string> cells{};

    /// Empty where the row has no such cell.
    [[nodiscard]] std::string operator[](const std::string& column) const {
      const auto found = cells.find(column);
      return found == cells.end() ? std::string() : found->second;
    }
  };

  std::vector<std::string> columns{};
  std::vector<Row> rows{};
  std::filesystem::path folder{};  ///< What the paths are relative to.
  char delimiter = ',';

  [[nodiscard]] bool has(const std::string& column) const { return std::ranges::count(columns, column) > 0; }

  [[nodiscard]] std::filesystem::path path_of(const Row& row) const {
    const std::string text = row["path"];
    return detail::is_utf8(text) ? folder / std::u8string(text.begin(), text.end()) : folder / text;
  }
};

/// Which rows of a manifest to use, and how.
struct DataSelection {
  std::string label = "label";  ///< The column of classes.
  std::string group{};          ///< The column of groups. Empty means "group", if there is one.
  /// A row stays if each of these columns has one of its values.
  std::map<std::string, std::set<std::string>> where{};
  ReadOptions reading{};        ///< Its channel goes before the manifest's. Its rate is for rows that give none.
  std::optional<double> rpm{};  ///< These two are for rows that give none.
  std::optional<FaultOrders> orders{};
};

namespace detail {

inline constexpr std::string_view manifest_delimiters = ",;\t|";

inline bool has_cell(const Cells& cells, std::string_view name) {
  return std::ranges::any_of(cells, [&](std::string_view cell) { return lower_case(cell) == name; });
}

/// By its name in lower case: whether a file is plainly no recording.
inline bool is_document(const std::string& name) {
  constexpr std::string_view extensions =
      " .bmp .db .doc .docx .fig .gif .htm .html .ini .jpeg .jpg .m .md .pdf .png .pptx .py .safetensors .svg ";
  return name.starts_with("readme") || name.starts_with("~$") ||
         extensions.find(' ' + std::filesystem::path(name).extension().string() + ' ') != std::string_view::npos;
}

/// Reads up to and including the header: the first row with a cell "path". It may follow a title.
inline bool find_manifest_header(RowReader& reader, Cells& cells) {
  for (int row = 0; row < 100 && reader.next(cells); ++row) {
    if (has_cell(cells, "path")) return true;
  }
  return false;
}

}  // namespace detail

/// From a file's first bytes: whether it is meant as a manifest, with a column of files beside others that a manifest
/// has.
inline bool is_manifest(std::string_view start) {
  if (const std::string text = lower_case(start);
      text.find("path") == detail::nowhere && text.find("file") == detail::nowhere)
    return false;  // At once, since each recording of a folder is asked.
  return std::ranges::any_of(detail::manifest_delimiters, [&](char delimiter) {
    detail::RowReader reader(detail::without_bom(start), {&delimiter, 1});
    detail::Cells cells;
    const auto has = [&](std::string_view name) { return detail::has_cell(cells, name); };
    while (reader.next(cells)) {
      if ((has("path") && (reader.line() == 1 || has("rpm") || has("rate") || has("bpfo"))) ||
          (has("label") && (has("path") || has("file") || has("filename"))))
        return true;
    }
    return false;
  });
}

/// Reads CSV in UTF-8, split by commas, semicolons or tabs.
inline Manifest parse_manifest(std::string_view bytes) {
  require(bytes.size() <= limits::manifest_bytes, "it is not a manifest, which has at most ", limits::manifest_bytes,
          " bytes");
  require(!bytes.starts_with("\x93NUMPY"), Remedy::window_labels, "it is an array, and not a manifest");
  require(!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF"),
          "it is UTF-16 text; save the manifest as CSV in UTF-8");
  const std::string_view text = detail::table_text(bytes, Remedy::window_labels);
  for (const char delimiter : detail::manifest_delimiters) {
    detail::RowReader reader(text, {&delimiter, 1});
    detail::Cells cells;
    if (!detail::find_manifest_header(reader, cells)) continue;
    Manifest manifest{.delimiter = delimiter};
    for (const std::string_view cell : cells) {
      const std::string name = lower_case(detail::RowReader::unquote(cell));
      require(name.empty() || !manifest.has(name), "two columns are named \"", name, '"');
      manifest.columns.push_back(name);
    }
    while (reader.next(cells)) {
      require(cells.size() <= manifest.columns.size(), "line ", reader.line(), " has ", cells.size(),
              " cells, but the header has ", manifest.columns.size());
      if (cells.size() == 1 && cells.front().starts_with('#')) continue;
      Manifest::Row& row = manifest.rows.emplace_back();
      row.line = reader.line();
      for (std::size_t i = 0; i < cells.size(); ++i) {
        require(detail::is_utf8(cells[i]), "line ", row.line, " is not UTF-8 text; save the manifest as CSV in UTF-8");
        row.cells[manifest.columns[i]] = detail::RowReader::unquote(cells[i]);
      }
      std::ranges::replace(row.cells["path"], '\\', '/');
    }
    require(!manifest.rows.empty(), "it lists no recordings");
    return manifest;
  }
  fail(Remedy::window_labels, "it is not a manifest, which starts with a header row such as path,label");
}

/// The manifest that a folder stands for: each file within a sub-folder, labelled with that sub-folder's name.
/// The column `folder` has the name of the next folder down, if there is one. Hidden files, pictures and documents are
/// left out. Without `labelled`, the files at the top count too.
inline Manifest list_folder(const std::filesystem::path& folder, bool labelled = true) {
  namespace fs = std::filesystem;
  Manifest manifest{.columns = {"path", "label", "folder"}, .folder = folder};
  std::vector<fs::path> files;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink, error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    const std::string name = lower_case(entry->path().filename().string());
    if (name.starts_with('.') || name == "__macosx") {
      entry.disable_recursion_pending();
    } else if ((entry.depth() > 0 || !labelled) && !entry->is_directory() && !detail::is_document(name)) {
      files.push_back(entry->path().lexically_relative(folder));
    }
  }
  require(!error, "cannot list it: ", error.message());
  require(!files.empty(),
          labelled ? "it has no sub-folders with recordings; give a manifest, or make one sub-folder for each class"
                   : "it has no recordings");
  std::ranges::sort(files);
  for (const fs::path& file : files) {
    require(!labelled || detail::is_utf8(file.string()), "the name ", file.string(), " is not UTF-8 text");
    const std::string below = std::distance(file.begin(), file.end()) > 2 ? std::next(file.begin())->string() : "";
    const std::string label = file.has_parent_path() ? file.begin()->string() : "";
    manifest.rows.push_back({.cells = {{"path", file.generic_string()}, {"label", label}, {"folder", below}}});
  }
  return manifest;
}

/// Whether a path is that of a manifest. False for a pipe, which can be read only once, and for a file that cannot be
/// read.
inline bool is_manifest_file(const std::filesystem::path& path) {
  try {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) && is_manifest(read_file(path, 1 << 14));
  } catch (const Error&) {
    return false;
  }
}

/// From a CSV file or a folder.
inline Manifest read_manifest(const std::filesystem::path& path) {
  return within(path.string(), [&] {
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) return list_folder(path);
    Manifest manifest = parse_manifest(read_file(path, limits::manifest_bytes + 1));
    if (std::filesystem::is_regular_file(path, ignored)) manifest.folder = path.parent_path();  // A pipe has no folder.
    return manifest;
  });
}

/// The same, but a file of labelled windows stands for a manifest that lists it alone.
inline Manifest read_manifest(const std::filesystem::path& path, const ReadOptions& reading) {
  std::error_code ignored;
  if (!reading.has_labels() || std::filesystem::is_directory(path, ignored) || is_manifest_file(path))
    return read_manifest(path);
  return {.columns = {"path"}, .rows = {{.cells = {{"path", path.string()}}}}};
}

/// As CSV with commas.
inline std::string format_manifest(const Manifest& manifest) {
  std::string text;
  const auto add_line = [&](auto cell_of) {
    std::vector<std::string> cells;
    cells.reserve(manifest.columns.size());
    for (const std::string& column : manifest.columns) cells.push_back(detail::quote(cell_of(column)));
    text += join(cells, ",") + '\n';
  };
  add_line([](const std::string& column) { return column; });
  for (const Manifest::Row& row : manifest.rows) add_line([&](const std::string& column) { return row[column]; });
  return text;
}

}  // namespace rkhsnet
