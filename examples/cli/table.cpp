#include "table.hpp"

#include <algorithm>
#include <iostream>
#include <rkhsnet/io/delimited.hpp>

namespace rkhsnet::cli {
namespace {

std::size_t code_points(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0U) != 0x80; }));
}

}  // namespace

std::string printable(std::string_view text, std::string_view kept) {
  std::string result(text);
  const auto control = [&](char c) {
    return (static_cast<unsigned char>(c) < 0x20 || c == 0x7F) && kept.find(c) == std::string_view::npos;
  };
  std::ranges::replace_if(result, control, ' ');
  return result;
}

void print_remarks(const Remarks& remarks) {
  for (const std::string& text : with_advice(remarks)) print_note(text);
}

void print_note(std::string_view text) { std::cerr << "rkhsnet: note: " << printable(text) << '\n'; }

std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], code_points(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - code_points(row[i]), ' ');
      const bool left = alignment[std::min(i, alignment.size() - 1)] == 'l';
      line += left ? concat(printable(row[i]), padding, "  ") : concat(padding, printable(row[i]), "  ");
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string csv_table(const std::vector<std::vector<std::string>>& rows) {
  std::string text;
  for (std::vector<std::string> row : rows) {
    for (std::string& cell : row) cell = detail::quote_as_text(cell);
    text += join(row, ",") + '\n';
  }
  return text;
}

}  // namespace rkhsnet::cli
