#pragma once

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "files.hpp"

namespace rkhsnet::test {

/// A plain CSV file of fixtures/golden, by column.
class GoldenTable {
 public:
  explicit GoldenTable(const std::string& name) {
    std::istringstream lines(read_file(fixture("golden/" + name + ".csv")));
    std::vector<std::string> header;
    for (std::string line; std::getline(lines, line);) {
      std::istringstream cells(line);
      const bool first = header.empty();
      std::size_t column = 0;
      for (std::string cell; std::getline(cells, cell, ',');)
        (first ? header : columns_[header.at(column++)]).push_back(cell);
    }
  }

  [[nodiscard]] const std::vector<std::string>& text(const std::string& column) const { return columns_.at(column); }

  [[nodiscard]] std::vector<double> numbers(const std::string& column) const {
    std::vector<double> values;
    for (const std::string& cell : text(column)) values.push_back(std::stod(cell));
    return values;
  }

 private:
  std::map<std::string, std::vector<std::string>> columns_;
};

}  // namespace rkhsnet::test
