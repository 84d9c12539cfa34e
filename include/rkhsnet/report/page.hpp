#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "rkhsnet/report/svg.hpp"

namespace rkhsnet {

/// One HTML file that needs no other, and runs no script. All that it is given stays text.
class Page {
 public:
  explicit Page(std::string title) : title_(std::move(title)) {}

  /// Level 2 is the first under the title.
  void heading(std::string_view text, int level = 2) { body_ += element(concat('h', level), text); }
  void paragraph(std::string_view text) { body_ += element("p", text); }
  void code(std::string_view text) { body_ += element("pre", text); }

  /// A box that stands out, with one large line and some smaller ones.
  void verdict(std::string_view headline, const std::vector<std::string>& lines) {
    body_ += "<section>\n" + element("strong", headline);
    for (const std::string& line : lines) paragraph(line);
    body_ += "</section>\n";
  }

  void list(const std::vector<std::string>& items) {
    body_ += "<ul>\n";
    for (const std::string& item : items) body_ += element("li", item);
    body_ += "</ul>\n";
  }

  /// The first row is the heading. With `figures`, the columns after the first are set to the right.
  void table(const std::vector<std::vector<std::string>>& rows, bool figures = true) {
    body_ += figures ? "<table class=\"figures\">\n" : "<table>\n";
    for (const std::vector<std::string>& row : rows) {
      body_ += "<tr>";
      for (const std::string& cell : row) body_ += element(&row == rows.data() ? "th" : "td", cell);
      body_ += "</tr>\n";
    }
    body_ += "</table>\n";
  }

  /// Sets what `add` adds side by side, if there is room.
  template <class Add>
  void row(Add add) {
    body_ += "<div>\n";
    add();
    body_ += "</div>\n";
  }

  /// Side by side, as many as fit.
  void figure(const std::vector<Drawing>& drawings, std::string_view caption) {
    body_ += "<figure><div>\n";
    for (const Drawing& drawing : drawings) body_ += drawing.svg();
    body_ += "</div>" + element("figcaption", caption) + "</figure>\n";
  }

  [[nodiscard]] std::string html() const {
    return concat(head, element("title", title_), "</head>\n<body>\n", element("h1", title_), body_,
                  "</body>\n</html>\n");
  }

 private:
  static constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 sans-serif; color: #111; background: #fff; max-width: 1120px; margin: 24px auto; padding: 0 20px;
  overflow-wrap: anywhere; }
h1 { font-size: 22px; }
h2 { font-size: 18px; margin-top: 28px; border-bottom: 1px solid #ccc; break-after: avoid; }
h3 { font-size: 16px; margin: 22px 0 6px; break-after: avoid; }
section { background: #eef5fa; border-left: 5px solid #0072b2; padding: 12px 18px; }
section strong { font-size: 24px; }
section p { margin: 4px 0; }
table { border-collapse: collapse; margin: 12px 0; }
th, td { padding: 3px 12px; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top; }
.figures th + th, .figures td + td { text-align: right; white-space: nowrap; }
figure { margin: 8px 0; }
body > div { gap: 0 48px; }
div { display: flex; flex-wrap: wrap; align-items: flex-start; }
figcaption { color: #444; font-size: 14px; }
svg { max-width: 100%; height: auto; }
pre { background: #f4f4f4; padding: 10px; white-space: pre-wrap; }
</style>
)";

  static std::string element(std::string_view tag, std::string_view text) {
    return concat('<', tag, '>', escape_markup(text), "</", tag, ">\n");
  }

  std::string title_;
  std::string body_;
};

}  // namespace rkhsnet
