#pragma once

#include <rkhsnet/core/text.hpp>
#include <string>

namespace rkhsnet::test {

inline std::string npy_file(const std::string& type, const std::string& order, const std::string& shape,
                            const std::string& data) {
  const std::string header = "{'descr': '" + type + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }\n";
  return concat("\x93NUMPY\1", '\0', static_cast<char>(header.size()), '\0', header, data);
}

}  // namespace rkhsnet::test
