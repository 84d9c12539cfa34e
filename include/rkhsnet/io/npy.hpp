#pragma once

#include <charconv>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "rkhsnet/core/bytes.hpp"
#include "rkhsnet/io/arrays.hpp"

namespace rkhsnet {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

namespace detail {

/// What follows a key in the Python dictionary that heads an NPY file.
inline std::string_view npy_field(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  require(colon != std::string_view::npos, "its NPY header lacks ", key);
  return trim(header.substr(colon + 1));
}

inline std::vector<std::size_t> npy_shape(std::string_view field) {
  require(field.starts_with('(') && field.find(')') != std::string_view::npos, "its NPY header has no shape");
  std::vector<std::size_t> shape;
  Cells cells;
  RowReader(field.substr(1, field.find(')') - 1), ",").next(cells);
  require(!cells.empty(), "it holds a single number, and no signal");
  for (const std::string_view cell : cells) {
    std::size_t dimension = 0;
    require(std::from_chars(cell.data(), cell.data() + cell.size(), dimension).ec == std::errc{},
            "its NPY header has a bad shape");
    require(dimension > 0, "its array is empty");
    shape.push_back(dimension);
  }
  return shape;
}

}  // namespace detail

/// Reads a NumPy array of floats or integers with one or two dimensions, or with three as windows.
inline Recording parse_npy(std::string_view bytes, const ReadOptions& options = {}) {
  require(bytes.starts_with(npy_magic), "it is not an NPY file");
  const int version = decode<std::uint8_t>(bytes, 6);
  require(version >= 1 && version <= 3, "NPY version ", version, " is not supported");
  const std::size_t header_start = version == 1 ? 10 : 12;
  const std::size_t header_size = version == 1 ? decode<std::uint16_t>(bytes, 8) : decode<std::uint32_t>(bytes, 8);
  require(header_size <= bytes.size() - header_start, "the file is truncated: it ends inside its header");
  const std::string_view header = bytes.substr(header_start, header_size);
  const std::string_view data = bytes.substr(header_start + header_size);

  std::string_view type = detail::npy_field(header, "descr");
  require(type.size() >= 4 && (type[0] == '\'' || type[0] == '"'),
          "it holds records, and only plain numbers can be read");
  const std::endian order = type[1] == '>' ? std::endian::big : std::endian::little;
  type = type.substr(2, type.find(type[0], 2) - 2);
  const std::vector<std::size_t> shape = detail::npy_shape(detail::npy_field(header, "shape"));
  const bool row_major = !detail::npy_field(header, "fortran_order").starts_with("True");

  Recording recording{.layout = {"NPY"}};
  double count = 1;
  for (const std::size_t side : shape) count *= static_cast<double>(side);
  const auto read_as = [&]<class Number>(std::string_view code, Number /*type*/) {
    if (type != code) return;
    require(count * sizeof(Number) <= static_cast<double>(data.size()), "the file is truncated: it declares ",
            join(shape, " x "), " values, but has room for ", data.size() / sizeof(Number));
    detail::add_array(recording, "", shape, row_major, options,
                      [&](std::size_t i) { return decode<Number>(data, i * sizeof(Number), order); });
  };
  read_as("f4", float{});
  read_as("f8", double{});
  read_as("i1", std::int8_t{});
  read_as("i2", std::int16_t{});
  read_as("i4", std::int32_t{});
  read_as("i8", std::int64_t{});
  read_as("u1", std::uint8_t{});
  read_as("u2", std::uint16_t{});
  read_as("u4", std::uint32_t{});
  read_as("u8", std::uint64_t{});
  require(!recording.channels.empty(), "it holds ",
          type.starts_with('O')   ? "Python objects"
          : type.starts_with('c') ? "complex numbers"
                                  : concat("values of type ", type),
          "; save the signal as float32, float64 or integers");
  detail::take_time_axes(recording, options, 16);
  return recording;
}

/// One signal as an NPY file of float64.
inline std::string format_npy(std::span<const double> samples, std::size_t columns = 1) {
  std::string header = concat("{'descr': '<f8', 'fortran_order': False, 'shape': (", samples.size() / columns, ",",
                              columns > 1 ? concat(' ', columns) : "", "), }");
  header.resize(128 - 10 - 1, ' ');  // The data starts on a multiple of 64 bytes.
  header += '\n';
  std::string bytes = concat(npy_magic, '\1', '\0');
  encode(static_cast<std::uint16_t>(header.size()), bytes);
  bytes += header;
  encode_all(samples, bytes);
  return bytes;
}

}  // namespace rkhsnet
