#include "report_option.hpp"

#include <iostream>
#include <rkhsnet/core/file.hpp>

#include "table.hpp"

namespace rkhsnet::cli {

void ReportOption::add_to(Command& command, const Program& program) {
  program_ = &program;
  command.option("--report", "FILE.html", path_, "Write a report with plots, as one file for a browser");
}

std::filesystem::path ReportOption::path() const {
  const std::string extension = lower_case(std::filesystem::path(path_).extension().string());
  if (!path_.empty() && extension != ".html" && extension != ".htm")
    throw UsageError("--report needs a name that ends in .html");
  return path_;
}

void ReportOption::write(Index threads, const std::function<std::string(const ReportOptions&)>& make) const {
  if (path_.empty()) return;
  write_file(path_, make({.command = program_->command_line(), .version = RKHSNET_VERSION, .threads = threads}));
  std::cerr << "Wrote the report " << printable(path_) << '\n';
}

}  // namespace rkhsnet::cli
