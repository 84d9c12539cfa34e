#pragma once

// Needs matio, zlib and HDF5.

#include <matio.h>
#include <map>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "rkhsnet/core/file.hpp"
#include "rkhsnet/io/hdf5.hpp"
#include "rkhsnet/io/mat_check.hpp"
#include "rkhsnet/io/signals.hpp"

namespace rkhsnet {

/// From a file's first 128 bytes.
inline bool is_mat(std::string_view start) {
  const bool marked = start.size() >= 128 && (start.substr(124, 4) == std::string_view("\0\1IM", 4) ||
                                              start.substr(124, 4) == std::string_view("\1\0MI", 4));
  return marked || start.starts_with("MATLAB 5.0 MAT") || start.starts_with("MATLAB 7.3 MAT") ||
         start.starts_with("MATLAB 7.0 MAT") || detail::mat4_order(start);
}

namespace detail {

struct CloseMat {
  void operator()(mat_t* file) const { Mat_Close(file); }
  void operator()(matvar_t* variable) const { Mat_VarFree(variable); }
};
using MatFile = std::unique_ptr<mat_t, CloseMat>;
using MatVariable = std::unique_ptr<matvar_t, CloseMat>;

/// matio reports errors only to a log function, which takes no context.
class MatLog {
 public:
  MatLog() {
    message().clear();
    Mat_LogInitFunc("rkhsnet", [](int level, char* text) {  // NOLINT(readability-non-const-parameter): matio's type
      if (level <= (MATIO_LOG_LEVEL_CRITICAL) && message().empty()) message() = text;
    });
  }

  static std::string& message() {
    thread_local std::string first_error;
    return first_error;
  }
};

/// Gathers the signals in a variable, at any depth of structs and cells.
class MatSignals {
 public:
  explicit MatSignals(const ReadOptions& options) : options_(&options) { recording_.layout.format = "MAT"; }

  void leave_out_object() { others_.insert("objects"); }

  void visit(matvar_t& variable, const std::string& name) {
    if (variable.class_type > MAT_C_UINT64 || variable.class_type == MAT_C_OBJECT) return leave_out_object();
    std::vector<std::size_t> shape;
    std::size_t count = 1;
    for (const std::size_t dimension : std::span(variable.dims, variable.dims ? to_size(variable.rank) : 0)) {
      count *= dimension;
      if (dimension > 1) shape.push_back(dimension);
    }
    if (count == 0 || !variable.data) return;
    if (variable.class_type == MAT_C_STRUCT) {
      visit_struct(variable, name, count);
    } else if (variable.class_type == MAT_C_CELL) {
      for (std::size_t i = 0; i < count; ++i) {
        if (matvar_t* cell = Mat_VarGetCell(&variable, static_cast<int>(i)))
          visit(*cell, concat(name, '{', i + 1, '}'));
      }
    } else if (const char* kind = why_not_a_signal(variable, shape.size())) {
      others_.insert(kind);
      if (shape.empty()) take_rate(variable, name);
    } else {
      add(recording_, variable, name, *options_);
    }
  }

  Recording finish() && {
    require(
        !recording_.channels.empty(), others_.contains(deep) ? Remedy::window_per_row : Remedy::none,
        "it holds no real signal", others_.empty() ? "" : ", only ", join(others_, " and "),
        others_.contains("objects") ? "; in MATLAB, save a table as an array: x = table2array(T); save x.mat x" : "");
    recording_.layout.left_out.assign(others_.begin(), others_.end());
    return with_rates(std::move(recording_), rates_, *options_);
  }

 private:
  static constexpr const char* deep = "arrays of over two dimensions";

  /// An element of a struct array that has one signal and a field `Name` gives the signal that name.
  void visit_struct(matvar_t& variable, const std::string& name, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t before = recording_.channels.size();
      std::string own_name;
      for (std::size_t f = 0; f < Mat_VarGetNumberOfFields(&variable); ++f) {
        if (matvar_t* field = Mat_VarGetStructFieldByIndex(&variable, f, i)) {
          const std::string field_name = concat(Mat_VarGetStructFieldnames(&variable)[f]);
          visit(*field, concat(name, count > 1 ? concat('(', i + 1, ')') : "", '.', field_name));
          if (lower_case(field_name) == "name" && field->class_type == MAT_C_CHAR && field->data != nullptr)
            own_name.assign(static_cast<const char*>(field->data), field->nbytes);
        }
      }
      std::erase(own_name, '\0');  // Of ASCII that is stored in 16 bits.
      if (count > 1 && recording_.channels.size() == before + 1 && !own_name.empty() && is_utf8(own_name))
        recording_.channels.back().name = own_name;
    }
  }

  void take_rate(const matvar_t& variable, const std::string& name) {
    if (variable.isComplex != 0 || variable.class_type < MAT_C_DOUBLE) return;
    Recording scalar;
    add(scalar, variable, name, {});
    for (const Channel& value : scalar.channels)
      rates_.add(parent_of(name), name.substr(name.rfind('.') + 1), value.samples[0]);
  }

  [[nodiscard]] const char* why_not_a_signal(const matvar_t& variable, std::size_t dimensions) const {
    if (variable.class_type == MAT_C_CHAR) return "text";
    if (variable.class_type == MAT_C_SPARSE) return "sparse matrices";
    if (variable.class_type < MAT_C_DOUBLE) return "objects";
    if (variable.isComplex != 0) return "complex numbers";
    if (variable.isLogical != 0) return "logical values";
    if (dimensions > (options_->has_windows() ? 3 : 2)) return deep;
    return dimensions == 0 ? "single numbers" : nullptr;
  }

  static void add(Recording& recording, const matvar_t& variable, const std::string& name, const ReadOptions& options) {
    const std::vector<std::size_t> shape(variable.dims, variable.dims + (variable.dims ? variable.rank : 0));
    const auto read_as = [&]<class Number>(matio_types type, Number /*type*/) {
      if (variable.data_type != type) return;
      std::size_t room = variable.nbytes / sizeof(Number);
      for (const std::size_t side : shape) room /= side;
      require(room > 0, "the file is damaged: ", name, " is incomplete");
      add_array(recording, name, shape, false, options,
                [&](std::size_t i) { return static_cast<const Number*>(variable.data)[i]; });
    };
    read_as(MAT_T_DOUBLE, double{});
    read_as(MAT_T_SINGLE, float{});
    read_as(MAT_T_INT8, std::int8_t{});
    read_as(MAT_T_INT16, std::int16_t{});
    read_as(MAT_T_INT32, std::int32_t{});
    read_as(MAT_T_INT64, std::int64_t{});
    read_as(MAT_T_UINT8, std::uint8_t{});
    read_as(MAT_T_UINT16, std::uint16_t{});
    read_as(MAT_T_UINT32, std::uint32_t{});
    read_as(MAT_T_UINT64, std::uint64_t{});
  }

  const ReadOptions* options_;
  Recording recording_;
  std::set<std::string> others_;
  StatedRates rates_;
};

/// The variables of a version 7.3 file, each with whether it is or holds an object. matio stops at a function handle.
inline std::map<std::string, bool> mat73_variables(const std::filesystem::path& path) {
  const Hdf5Id file(open_hdf5(path));
  std::map<std::string, bool> variables;
  for (const std::string& each : hdf5_paths(*file)) {
    if (each.starts_with('#')) continue;
    const bool inner = each.find('/') != nowhere;
    const Hdf5Id object(H5Oopen(*file, each.c_str(), H5P_DEFAULT));
    if (H5Aexists(*object, "MATLAB_object_decode") > 0 && (!inner || H5Iget_type(*object) == H5I_GROUP)) {
      variables[each.substr(0, each.find('/'))] = true;
    } else if (!inner) {
      variables[each] = false;
    }
  }
  return variables;
}

}  // namespace detail

/// Reads every real vector and matrix of a MAT file of any version. Channels have names such as `run.accel`.
/// It replaces matio's log function.
inline Recording read_mat(const std::filesystem::path& path, const ReadOptions& options = {}) {
  detail::require_whole_mat(read_file(path));
  const detail::MatLog log;
  const detail::MatFile file(Mat_Open(path.string().c_str(), MAT_ACC_RDONLY));
  require(file != nullptr, "the file is truncated or damaged: it does not open as a MAT file");
  detail::MatSignals signals(options);
  std::uint64_t room = limits::file_bytes;
  const auto read = [&](const detail::MatVariable& variable) {
    if (variable->class_type > MAT_C_UINT64) return signals.leave_out_object();
    if (!variable->name || *variable->name == '\0') return;   // MATLAB's private store for objects.
    const std::size_t size = Mat_VarGetSize(variable.get());  // HDF5 may declare any size, and store none of it.
    require(size <= room, "its variables declare more than the limit of ", limits::file_bytes, " bytes");
    room -= size;
    Mat_VarReadDataAll(file.get(), variable.get());
    signals.visit(*variable, variable->name);
  };
  if (Mat_GetVersion(file.get()) == MAT_FT_MAT73) {
    for (const auto& [name, object] : detail::mat73_variables(path)) {
      if (object) {
        signals.leave_out_object();
      } else if (const detail::MatVariable variable{Mat_VarReadInfo(file.get(), name.c_str())}) {
        read(variable);
      }
    }
  } else {
    while (const detail::MatVariable variable{Mat_VarReadNextInfo(file.get())}) read(variable);
    detail::MatLog::message().clear();  // The file has been checked whole, and matio also complains about objects.
  }
  require(detail::MatLog::message().empty(), "the file is truncated or damaged: ",
          detail::MatLog::message().substr(0, detail::MatLog::message().find('\n')));
  return std::move(signals).finish();
}

/// Writes one signal as the column `signal` of a version 5 file.
inline void write_mat(const std::filesystem::path& path, const Signals& signals) {
  PendingFile pending(path);
  const detail::MatLog log;
  detail::MatFile file(
      Mat_CreateVer(pending.path().string().c_str(), "MATLAB 5.0 MAT-file, from rkhsnet", MAT_FT_MAT5));
  std::array<std::size_t, 2> shape{signals.length(), 1};
  std::vector<std::string> names;
  for (auto [name, values] : signals.with_times()) {  // MATLAB takes only identifiers of up to 63 characters.
    const auto letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    std::ranges::replace_if(
        name, [&](char c) { return !letter(c) && (c < '0' || c > '9'); }, '_');
    name = concat(letter(name[0]) ? "" : "x", name).substr(0, 58);
    if (std::ranges::count(names, name) > 0) name += concat('_', names.size());
    names.push_back(name);
    const detail::MatVariable variable(Mat_VarCreate(name.c_str(), MAT_C_DOUBLE, MAT_T_DOUBLE, 2, shape.data(),
                                                     const_cast<double*>(values.data()), MAT_F_DONT_COPY_DATA));
    require(file && variable && Mat_VarWrite(file.get(), variable.get(), MAT_COMPRESSION_NONE) == 0, "cannot write it");
  }
  file.reset();
  // matio does not notice a full disk.
  require(std::filesystem::file_size(pending.path()) >= 128 + names.size() * (56 + 8 * signals.length()),
          "cannot write all of it");
  pending.commit();
}

}  // namespace rkhsnet
