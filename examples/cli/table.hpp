#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "advice.hpp"

namespace rkhsnet::cli {

/// Users' text with each control character, but those in `kept`, made a space, so that it cannot steer a terminal.
std::string printable(std::string_view text, std::string_view kept = "");

/// To standard error.
void print_remarks(const Remarks& remarks);
void print_note(std::string_view text);

/// Text in aligned columns. `alignment` has an 'l' or an 'r' for each, and its last letter serves for the rest.
std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

/// The same as CSV, in which no cell is a formula.
std::string csv_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace rkhsnet::cli
