#pragma once

// The library's messages, each with the option that settles it.

#include <exception>
#include <rkhsnet/diagnosis/data/remedy.hpp>
#include <string>
#include <vector>

namespace rkhsnet::cli {

std::string with_advice(const std::exception& error);
std::vector<std::string> with_advice(const Remarks& remarks);

}  // namespace rkhsnet::cli
