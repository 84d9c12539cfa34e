#pragma once

// Needs HDF5.

#include <hdf5.h>
#include <array>
#include <map>
#include <memory>
#include <utility>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "rkhsnet/io/arrays.hpp"

namespace rkhsnet {

inline constexpr std::string_view hdf5_magic = "\x89HDF\r\n\x1A\n";

namespace detail {

/// Any of the library's handles.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(id) {
    require(id >= 0, "the file is truncated or damaged: it does not open as HDF5");
  }
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id(Hdf5Id&&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;
  Hdf5Id& operator=(Hdf5Id&&) = delete;
  ~Hdf5Id() { H5Idec_ref(id_); }

  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

inline hid_t open_hdf5(const std::filesystem::path& path) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return H5Fopen(path.string().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
}

/// The paths of a file's own objects, at any depth.
inline std::vector<std::string> hdf5_paths(hid_t file) {
  std::vector<std::string> paths;
  const auto collect = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* list) {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return herr_t{0};
  };
  require(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &paths) >= 0,
          "the file is damaged: its groups cannot be listed");
  return paths;
}

/// Gathers the signals and rates of a file's objects.
class Hdf5Signals {
 public:
  explicit Hdf5Signals(const ReadOptions& options) : options_(&options) { recording_.layout.format = "HDF5"; }

  void visit(hid_t file, const std::string& path) {
    const Hdf5Id object(H5Oopen(file, path.empty() ? "/" : path.c_str(), H5P_DEFAULT));
    std::map<std::string, std::string> attributes = attributes_of(*object);
    for (const auto& [name, value] : std::map(attributes))
      rates_.add(path, name, concat(value, ' ', attributes[name + "_unit"], attributes[name + "_units"]));
    unit_ = attributes["units"].empty() ? attributes["unit"] : attributes["units"];
    if (H5Iget_type(*object) != H5I_DATASET) return;
    const Hdf5Id type(H5Dget_type(*object));
    if (is_number(*type)) return read(*object, path, H5T_NATIVE_DOUBLE);
    const int members = H5Tget_class(*type) == H5T_COMPOUND ? H5Tget_nmembers(*type) : 0;
    if (members <= 0) recording_.layout.left_out.push_back(path + ", which holds no numbers");
    for (unsigned i = 0; std::cmp_less(i, members); ++i) {
      const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(*type, i), H5free_memory);
      const Hdf5Id one(H5Tcreate(H5T_COMPOUND, sizeof(double)));
      if (name && is_number(*Hdf5Id(H5Tget_member_type(*type, i))) &&
          H5Tinsert(*one, name.get(), 0, H5T_NATIVE_DOUBLE) >= 0)
        read(*object, concat(path, '/', name.get()), *one);
    }
  }

  Recording finish() && {
    require(!recording_.channels.empty(), many_dimensions_ ? Remedy::window_per_row : Remedy::none,
            "it holds no signal", recording_.layout.left_out.empty() ? "" : ", only ",
            join(recording_.layout.left_out, "; "));
    return with_rates(std::move(recording_), rates_, *options_);
  }

 private:
  static bool is_number(hid_t type) { return H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_FLOAT; }

  /// Those that are one number or one string, as text. Their names are in lower case.
  static std::map<std::string, std::string> attributes_of(hid_t object) {
    std::vector<std::string> names;
    const auto collect = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/, void* list) {
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
      return herr_t{0};
    };
    H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names);
    std::map<std::string, std::string> attributes;
    for (const std::string& name : names) {
      const Hdf5Id attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
      const Hdf5Id type(H5Aget_type(*attribute));
      if (H5Sget_simple_extent_npoints(*Hdf5Id(H5Aget_space(*attribute))) != 1) continue;
      std::string& text = attributes[lower_case(name)];
      if (double value = 0; is_number(*type) && H5Aread(*attribute, H5T_NATIVE_DOUBLE, &value) >= 0) {
        append_number(value, text);
      } else if (char* held = nullptr; H5Tis_variable_str(*type) > 0) {
        if (H5Aread(*attribute, *type, &held) >= 0 && held) text = held;
        H5free_memory(held);
      } else if (std::array<char, 256> fixed{};
                 H5Tget_class(*type) == H5T_STRING && H5Tget_size(*type) < fixed.size()) {
        if (H5Aread(*attribute, *type, fixed.data()) >= 0) text = fixed.data();
      }
    }
    return attributes;
  }

  void read(hid_t data, const std::string& path, hid_t as) {
    const Hdf5Id space(H5Dget_space(data));
    const Hdf5Id settings(H5Dget_create_plist(data));
    std::vector<hsize_t> sides(to_size(std::max(H5Sget_simple_extent_ndims(*space), 0)));
    H5Sget_simple_extent_dims(*space, sides.data(), nullptr);
    double count = 1;
    for (const hsize_t side : sides) count *= static_cast<double>(side);
    if (count == 0 || H5Sget_simple_extent_type(*space) == H5S_NULL) return;
    const bool elsewhere = H5Pget_layout(*settings) == H5D_VIRTUAL || H5Pget_external_count(*settings) != 0;
    const bool deep =
        std::ranges::count_if(sides, [](hsize_t side) { return side > 1; }) > (options_->has_windows() ? 3 : 2);
    many_dimensions_ = many_dimensions_ || deep;
    if (elsewhere || deep || H5Dget_storage_size(data) == 0) {
      recording_.layout.left_out.push_back(
          path + (deep ? ", which has too many dimensions" : ", whose values are not in the file"));
      return;
    }
    require_sample_count(samples_ += count);
    std::vector<double> values(static_cast<std::size_t>(count));
    require(H5Dread(data, as, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) >= 0, "cannot read ", path,
            ": it is damaged, or needs a compression filter that HDF5 lacks");
    if (count == 1) return rates_.add(parent_of(path), concat(path.substr(path.rfind('/') + 1), ' ', unit_), values[0]);
    add_array(recording_, path, {sides.begin(), sides.end()}, true, *options_,
              [&](std::size_t i) { return values[i]; });
    recording_.channels.back().unit = unit_;
  }

  const ReadOptions* options_;
  Recording recording_;
  StatedRates rates_;
  std::string unit_;  // Of the data set that is being read.
  double samples_ = 0;
  bool many_dimensions_ = false;
};

}  // namespace detail

/// Reads every vector and matrix of numbers in an HDF5 file, and each numeric field of a table. Channels have names
/// such as `run/accel`. It follows no link to another file, and turns off the library's printing of errors.
inline Recording read_hdf5(const std::filesystem::path& path, const ReadOptions& options = {}) {
  const detail::Hdf5Id file(detail::open_hdf5(path));
  detail::Hdf5Signals signals(options);
  signals.visit(*file, "");
  for (const std::string& each : detail::hdf5_paths(*file)) signals.visit(*file, each);
  return std::move(signals).finish();
}

}  // namespace rkhsnet
