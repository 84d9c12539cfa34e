#pragma once

// Needs zlib. matio accepts a truncated or damaged file, and then returns an array of full length with wrong samples.
// So the sizes that a file declares are checked here first.

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "rkhsnet/core/bytes.hpp"
#include "rkhsnet/core/limits.hpp"

namespace rkhsnet::detail {

inline constexpr std::size_t mat5_header_size = 128;

/// Version 4 has no signature, only a type code MOPT whose first digit gives the byte order.
inline std::optional<std::endian> mat4_order(std::string_view bytes) {
  if (bytes.size() < 20) return std::nullopt;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const auto code = decode<std::uint32_t>(bytes, 0, order);
    const auto name_size = decode<std::uint32_t>(bytes, 16, order);
    if (code / 100 == (order == std::endian::big ? 10 : 0) && code / 10 % 10 <= 5 && code % 10 <= 2 &&
        decode<std::uint32_t>(bytes, 12, order) <= 1 && name_size >= 1 && name_size < 4096) {
      return order;
    }
  }
  return std::nullopt;
}

inline void require_whole_mat4(std::string_view bytes) {
  constexpr std::array<double, 6> value_sizes{8, 4, 4, 2, 2, 1};
  while (!bytes.empty()) {
    const auto order = mat4_order(bytes);
    if (!order) fail("the file is truncated or damaged");
    const auto field = [&](std::size_t index) { return decode<std::uint32_t>(bytes, 4 * index, *order); };
    const double size = 20.0 + field(4) + value_sizes.at(field(0) / 10 % 10) * field(1) * field(2) * (1 + field(3));
    require(size <= static_cast<double>(bytes.size()), "the file is truncated: it ends inside a variable");
    bytes.remove_prefix(static_cast<std::size_t>(size));
  }
}

/// Walks the tagged elements of a version 5 file.
class Mat5Check {
 public:
  explicit Mat5Check(std::endian order) : order_(order) {}

  void elements(std::string_view bytes, int depth = 0) const {
    require(depth < 64, "its variables are nested too deeply");
    while (!bytes.empty()) {
      const Element element = take(bytes);
      if (element.type == compressed) elements(inflated(element.data), depth + 1);
      if (element.type == matrix && !element.data.empty()) array(element.data, depth);
    }
  }

 private:
  static constexpr std::uint32_t matrix = 14;
  static constexpr std::uint32_t compressed = 15;

  struct Element {
    std::uint32_t type;
    std::string_view data;
  };

  Element take(std::string_view& bytes) const {
    const auto tag = decode<std::uint32_t>(bytes, 0, order_);
    const bool packed_in_tag = tag >> 16U != 0;  // Up to four bytes share a word with their tag.
    const std::size_t start = packed_in_tag ? 4 : 8;
    const std::size_t size = packed_in_tag ? tag >> 16U : decode<std::uint32_t>(bytes, 4, order_);
    require(size <= bytes.size() - start, "the file is truncated: a variable declares ", size, " bytes, but ",
            bytes.size() - start, " are left");
    const Element element{tag & 0xFFFFU, bytes.substr(start, size)};
    bytes.remove_prefix(std::min(bytes.size(), element.type == compressed ? start + size : (start + size + 7) / 8 * 8));
    return element;
  }

  void array(std::string_view bytes, int depth) const {
    constexpr std::array<double, 14> value_sizes{0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8};
    const auto kind = decode<std::uint32_t>(take(bytes).data, 0, order_) & 0xFFU;
    if (kind > 15) return;  // Functions and opaque objects have a layout of their own, and are not read.
    const std::string_view dimensions = take(bytes).data;
    double count = 1;
    for (std::size_t at = 0; at < dimensions.size(); at += 4) count *= decode<std::uint32_t>(dimensions, at, order_);
    take(bytes);  // The name.
    if (kind >= 6 && count > 0) {
      const Element real = take(bytes);
      require(real.type < value_sizes.size() &&
                  count * value_sizes.at(real.type) == static_cast<double>(real.data.size()) && !real.data.empty(),
              "the file is damaged: a variable declares ", count, " values, but holds ", real.data.size(), " bytes");
    } else if (kind <= 3) {  // Cells, structs and objects.
      require(count <= static_cast<double>(bytes.size()),
              "the file is damaged: a variable declares more than it holds");
      elements(bytes, depth + 1);
    }
  }

  /// zlib verifies the stream's checksum, which matio never reaches.
  static std::string inflated(std::string_view packed) {
    for (std::uint64_t room = 2 * packed.size() + 1024;; room *= 4) {
      std::string bytes(std::min(room, limits::file_bytes), '\0');
      uLongf size = bytes.size();
      const int status = uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size,
                                    reinterpret_cast<const Bytef*>(packed.data()), packed.size());
      bytes.resize(size);
      if (status == Z_OK) return bytes;
      require(status == Z_BUF_ERROR && room < limits::file_bytes,
              "the file is damaged: a variable does not decompress");
    }
  }

  std::endian order_;
};

inline void require_whole_mat(std::string_view bytes) {
  if (mat4_order(bytes)) return require_whole_mat4(bytes);
  require(bytes.size() > mat5_header_size, "the file is truncated, or holds no variable");
  const std::endian order = bytes.substr(126, 2) == "MI" ? std::endian::big : std::endian::little;
  // Version 7.3 is HDF5, which checks its own length.
  if (decode<std::uint16_t>(bytes, 124, order) == 0x0100) Mat5Check(order).elements(bytes.substr(mat5_header_size));
}

}  // namespace rkhsnet::detail
