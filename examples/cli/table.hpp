#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rkhsnet::cli {

/// Users' text with each control character, but those in `kept`, made a space, so that it cannot steer a terminal.
std::string printable(std::string_view text, std::string_view kept = "");

/// To standard error.
void print_remarks(const std::vector<std::string>& remarks);

/// Text in aligned columns. `alignment` has an 'l' or an 'r' for each, and its last letter serves for the rest.
std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

/// "97.3%"
std::string percent(double share);

/// With four significant digits.
std::string rounded(double value);

/// Cycles a sample, in Hz where the rate is known.
std::string frequency_text(std::optional<double> frequency, std::optional<double> rate);

}  // namespace rkhsnet::cli
