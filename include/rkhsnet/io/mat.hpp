#pragma once

// Needs matio and zlib.

#include <matio.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "rkhsnet/core/file.hpp"
#include "rkhsnet/io/mat_check.hpp"
#include "rkhsnet/io/matrix.hpp"
#include "rkhsnet/io/time_axis.hpp"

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
  void visit(matvar_t& variable, const std::string& name) {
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
      shape.resize(2, 1);
      add(recording_, variable, name, shape[0], shape[1]);
    }
  }

  Recording finish() && {
    require(!recording_.channels.empty(), "it holds no real signal", others_.empty() ? "" : ", only ",
            join(others_, " and "));
    std::set<std::size_t> lengths;
    for (const Channel& channel : recording_.channels) {
      if (channel.samples.size() >= 256)
        lengths.insert(channel.samples.size());  // A shorter one is a list of settings.
    }
    take_time_axes(recording_, 16);
    if (!rates_.empty()) add_stated_rate(recording_, *rates_.begin());
    if (recording_.rate && (rates_.size() > 1 || lengths.size() > 1)) {
      recording_.remarks.push_back({"its signals may not all have one rate, so none is taken from it", Remedy::rate});
      recording_.rate.reset();
    }
    return std::move(recording_);
  }

 private:
  void visit_struct(matvar_t& variable, const std::string& name, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t f = 0; f < Mat_VarGetNumberOfFields(&variable); ++f) {
        if (matvar_t* field = Mat_VarGetStructFieldByIndex(&variable, f, i)) {
          visit(*field,
                concat(name, count > 1 ? concat('(', i + 1, ')') : "", '.', Mat_VarGetStructFieldnames(&variable)[f]));
        }
      }
    }
  }

  void take_rate(const matvar_t& variable, const std::string& name) {
    if (variable.isComplex != 0 || variable.class_type < MAT_C_DOUBLE || variable.class_type > MAT_C_UINT64) return;
    Recording scalar;
    add(scalar, variable, name, 1, 1);
    for (const Channel& value : scalar.channels) {
      if (const auto rate = named_rate(name.substr(name.rfind('.') + 1), value.samples[0])) rates_.insert(*rate);
    }
  }

  static const char* why_not_a_signal(const matvar_t& variable, std::size_t dimensions) {
    if (variable.class_type == MAT_C_CHAR) return "text";
    if (variable.class_type == MAT_C_SPARSE) return "sparse matrices";
    if (variable.class_type < MAT_C_DOUBLE || variable.class_type > MAT_C_UINT64) return "objects";
    if (variable.isComplex != 0) return "complex numbers";
    if (variable.isLogical != 0) return "logical values";
    if (dimensions > 2) return "arrays of over two dimensions";
    return dimensions == 0 ? "single numbers" : nullptr;
  }

  static void add(Recording& recording, const matvar_t& variable, const std::string& name, std::size_t rows,
                  std::size_t columns) {
    const auto read_as = [&]<class Number>(matio_types type, Number /*type*/) {
      if (variable.data_type != type) return;
      require(rows <= variable.nbytes / sizeof(Number) / columns, "the file is damaged: ", name, " is incomplete");
      add_matrix(recording, name, rows, columns, false,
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

  Recording recording_;
  std::set<std::string> others_;
  std::set<double> rates_;
};

}  // namespace detail

/// Reads every real vector and matrix of a MAT file of any version. Channels have names such as `run.accel`.
/// It replaces matio's log function.
inline Recording read_mat(const std::filesystem::path& path) {
  detail::require_whole_mat(read_file(path));
  const detail::MatLog log;
  const detail::MatFile file(Mat_Open(path.string().c_str(), MAT_ACC_RDONLY));
  require(file != nullptr, "the file is truncated or damaged: it does not open as a MAT file");
  if (Mat_GetVersion(file.get()) == MAT_FT_MAT73) {  // HDF5 may declare an array of any size, and store none of it.
    std::uint64_t room = limits::file_bytes;
    while (const detail::MatVariable variable{Mat_VarReadNextInfo(file.get())}) {
      const std::size_t size = Mat_VarGetSize(variable.get());
      require(size <= room, "its variables declare more than the limit of ", limits::file_bytes, " bytes");
      room -= size;
    }
    Mat_Rewind(file.get());
  }
  detail::MatSignals signals;
  while (const detail::MatVariable variable{Mat_VarReadNext(file.get())}) {
    // A nameless variable is MATLAB's private store for objects.
    if (variable->name && *variable->name != '\0') signals.visit(*variable, variable->name);
  }
  require(detail::MatLog::message().empty(), "the file is truncated or damaged: ",
          detail::MatLog::message().substr(0, detail::MatLog::message().find('\n')));
  return std::move(signals).finish();
}

/// Writes one signal as the column `signal` of a version 5 file.
inline void write_mat(const std::filesystem::path& path, std::span<const double> samples) {
  PendingFile pending(path);
  const detail::MatLog log;
  detail::MatFile file(
      Mat_CreateVer(pending.path().string().c_str(), "MATLAB 5.0 MAT-file, from rkhsnet", MAT_FT_MAT5));
  std::array<std::size_t, 2> shape{samples.size(), 1};
  const detail::MatVariable variable(Mat_VarCreate("signal", MAT_C_DOUBLE, MAT_T_DOUBLE, 2, shape.data(),
                                                   const_cast<double*>(samples.data()), MAT_F_DONT_COPY_DATA));
  require(file && variable && Mat_VarWrite(file.get(), variable.get(), MAT_COMPRESSION_NONE) == 0, "cannot write it");
  file.reset();
  // matio does not notice a full disk.
  require(std::filesystem::file_size(pending.path()) >= 192 + samples.size_bytes(), "cannot write all of it");
  pending.commit();
}

}  // namespace rkhsnet
