#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rkhsnet/core/bytes.hpp"
#include "rkhsnet/core/shape.hpp"

namespace rkhsnet {

/// A safetensors file: the header's size in 8 bytes, a JSON header, and then the tensors, little-endian and without
/// gaps. It writes F32 and F64, and reads F16 and BF16 too. Tensors of whole numbers are only carried.
struct Safetensors {
  struct Entry {
    std::string type{};
    std::vector<Index> dimensions{};
    std::string bytes{};

    template <Real T>
    static Entry of(std::vector<Index> dimensions, std::span<const T> values) {
      Entry entry{std::same_as<T, float> ? "F32" : "F64", std::move(dimensions)};
      for (const T value : values) encode(value, entry.bytes);
      return entry;
    }

    [[nodiscard]] std::size_t value_size() const {
      return type.ends_with("64") ? 8 : type.ends_with("32") ? 4 : type.ends_with("16") ? 2 : 1;
    }

    template <Real T>
    [[nodiscard]] std::vector<T> values() const {
      require(type == "F16" || type == "BF16" || type == "F32" || type == "F64", "the type ", type,
              " is not supported");
      const std::size_t size = value_size();
      std::vector<T> result(bytes.size() / size);
      for (std::size_t i = 0; i < result.size(); ++i) {
        result[i] = size == 8 ? static_cast<T>(decode<double>(bytes, 8 * i))
                              : static_cast<T>(size == 4 ? decode<float>(bytes, 4 * i) : half_at(i));
      }
      return result;
    }

    [[nodiscard]] float half_at(std::size_t i) const {
      const auto bits = decode<std::uint16_t>(bytes, 2 * i);
      return type == "F16" ? static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits))
                           : static_cast<float>(Eigen::numext::bit_cast<Eigen::bfloat16>(bits));
    }
  };

  using Tensors = std::map<std::string, Entry>;

  std::map<std::string, std::string> metadata{};
  Tensors tensors{};

  [[nodiscard]] Index value_count() const {
    std::size_t count = 0;
    for (const auto& tensor : tensors) count += tensor.second.bytes.size() / tensor.second.value_size();
    return static_cast<Index>(count);
  }

  [[nodiscard]] std::string to_bytes() const {
    nlohmann::json header{{"__metadata__", metadata}};
    std::string data;
    for (const auto& [name, entry] : tensors) {
      header[name] = {{"dtype", entry.type},
                      {"shape", entry.dimensions},
                      {"data_offsets", {data.size(), data.size() + entry.bytes.size()}}};
      data += entry.bytes;
    }
    std::string text = header.dump();
    text.append((8 - text.size() % 8) % 8, ' ');
    require(text.size() <= limits::model_header_bytes, "the header would be larger than the limit of ",
            limits::model_header_bytes, " bytes");
    std::string bytes;
    encode<std::uint64_t>(text.size(), bytes);
    return bytes + text + data;
  }

  /// Whether a file that starts with these bytes looks like one of these.
  static bool recognises(std::string_view start) {
    return start.size() > 8 && start[8] == '{' && decode<std::uint32_t>(start, 4) == 0;
  }

  static Safetensors from_bytes(std::string_view bytes) {
    require(recognises(bytes), "it is not a safetensors file");
    const auto header_size = decode<std::uint64_t>(bytes, 0);
    require(header_size <= bytes.size() - 8, "the file is truncated or damaged: it ends inside its header");
    require(header_size <= limits::model_header_bytes, "its header is larger than the limit of ",
            limits::model_header_bytes, " bytes");
    const std::string_view data = bytes.substr(8 + header_size);
    Safetensors file;
    std::size_t used = 0;
    reading_json([&] {
      const nlohmann::json header = parse_json(bytes.substr(8, header_size));
      for (const auto& [name, item] : header.items()) {
        if (name == "__metadata__") {
          item.get_to(file.metadata);
        } else {
          file.tensors[name] = within(name, [&, &item = item] { return read_entry(item, data); });
          used += file.tensors[name].bytes.size();
          require(used <= data.size(), "the file is damaged: its tensors overlap");
        }
      }
    });
    require(used == data.size(), "the file is damaged: it has ", data.size() - used, " bytes that belong to no tensor");
    return file;
  }

  /// Runs `work`, and takes any complaint of nlohmann/json's for damage to the file.
  template <class Work>
  static std::invoke_result_t<Work> reading_json(Work work) {
    try {
      return work();
    } catch (const nlohmann::json::exception& error) {
      fail("the file is damaged: ", error.what());
    }
  }

  /// nlohmann/json would cast any number, whether it fits or not.
  template <class Integer>
  static Integer whole(const nlohmann::json& json) {
    const bool fits = json.is_number_unsigned() && std::in_range<Integer>(json.get<std::uint64_t>());
    require(fits, "the file is damaged: a size or a position is not a whole number from 0");
    return json.get<Integer>();
  }

  /// With a limit on nesting, since what reads the result is recursive.
  static nlohmann::json parse_json(std::string_view text) {
    return nlohmann::json::parse(text, [](int depth, auto /*event*/, const auto& /*value*/) {
      require(depth <= 64, "the file is damaged: its JSON is nested too deeply");
      return true;
    });
  }

 private:
  static Entry read_entry(const nlohmann::json& item, std::string_view data) {
    Entry entry{item.at("dtype").get<std::string>()};
    for (const nlohmann::json& dimension : item.at("shape")) entry.dimensions.push_back(whole<Index>(dimension));
    const auto begin = whole<std::size_t>(item.at("data_offsets").at(0));
    const auto end = whole<std::size_t>(item.at("data_offsets").at(1));
    require(begin <= end && end <= data.size(), "the file is truncated or damaged: it ends before this tensor does");
    auto size = static_cast<double>(entry.value_size());  // In double, which cannot wrap around.
    for (const Index dimension : entry.dimensions) size *= static_cast<double>(dimension);
    require(size == static_cast<double>(end - begin), "the file is damaged: the tensor's shape and size disagree");
    entry.bytes = data.substr(begin, end - begin);
    return entry;
  }
};

/// Removes a tensor, which must be there with these dimensions, and returns its values.
template <Real T>
std::vector<T> take_tensor(Safetensors::Tensors& tensors, const std::string& name,
                           const std::vector<Index>& dimensions) {
  const auto node = tensors.extract(name);
  require(!node.empty(), "it lacks the tensor ", name);
  require(node.mapped().dimensions == dimensions, name, " is ", join(node.mapped().dimensions, " x "), ", not ",
          join(dimensions, " x "));
  return within(name, [&] { return node.mapped().values<T>(); });
}

}  // namespace rkhsnet
