#pragma once

// The start and the end of every report.

#include <algorithm>
#include <string>
#include <vector>

#include "rkhsnet/report/page.hpp"
#include "rkhsnet/report/wording.hpp"

namespace rkhsnet {

struct ReportOptions {
  std::string notice{};   ///< A line for the verdict, such as that the data is simulated.
  std::string command{};  ///< What repeats the run.
  std::string version{};  ///< Of the program.
  Index threads = 1;
};

namespace detail {

inline void add_verdict(Page& page, std::string_view headline, std::vector<std::string> lines, const Remarks& remarks,
                        const ReportOptions& report) {
  if (!report.notice.empty()) lines.insert(lines.begin(), report.notice);
  page.verdict(headline, lines);
  if (remarks.empty()) return;
  page.heading("Notes on the data");
  std::vector<std::string> notes(remarks.size());
  std::ranges::transform(remarks, notes.begin(), &Remark::text);
  page.list(notes);
}

inline std::string with_settings(Page& page, TextTable rows, const ReportOptions& report) {
  page.heading("Settings");
  if (!report.command.empty()) {
    page.paragraph("This command repeats the run, with the same program and files:");
    page.code(report.command);
  }
  if (!report.version.empty()) rows.push_back({"version", report.version});
  page.table(rows, false);
  return page.html();
}

}  // namespace detail
}  // namespace rkhsnet
