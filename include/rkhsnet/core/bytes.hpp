#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "rkhsnet/core/error.hpp"

namespace rkhsnet {

/// The number stored at `offset`. Throws where the bytes end before it does.
template <class Number>
Number decode(std::string_view bytes, std::size_t offset, std::endian order = std::endian::little) {
  require(offset <= bytes.size() && sizeof(Number) <= bytes.size() - offset, "the file is truncated");
  std::array<char, sizeof(Number)> raw{};
  std::memcpy(raw.data(), bytes.data() + offset, raw.size());
  if (order != std::endian::native) std::ranges::reverse(raw);
  return std::bit_cast<Number>(raw);
}

/// Appends numbers, little-endian.
template <class Number>
void encode_all(std::span<const Number> numbers, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
  for (std::size_t i = 0; std::endian::native != std::endian::little && i < numbers.size(); ++i) {
    char* end = bytes.data() + bytes.size() - i * sizeof(Number);
    std::reverse(end - sizeof(Number), end);
  }
}

template <class Number>
void encode(Number number, std::string& bytes) {
  encode_all<Number>({&number, 1}, bytes);
}

/// The 64-bit FNV-1a hash. It finds accidents, such as a damaged or copied file, and is no defence against intent.
class Checksum {
 public:
  template <class Range>
  Checksum& add(const Range& values) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(std::data(values));
    for (std::size_t i = 0; i < std::size(values) * sizeof(*std::data(values)); ++i)
      value_ = (value_ ^ bytes[i]) * 0x100000001b3;
    return *this;
  }

  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xcbf29ce484222325;
};

/// The same kind of hash, eight times as fast: it takes a sample at a time, where a Checksum takes a byte. A
/// monitor's log holds these, so it must never change.
inline std::uint64_t quick_hash(std::span<const double> samples) {
  std::uint64_t hash = samples.size();
  for (const double sample : samples)
    hash = std::rotl((hash ^ std::bit_cast<std::uint64_t>(sample)) * 0x9e3779b97f4a7c15, 29);
  return hash;
}

}  // namespace rkhsnet
