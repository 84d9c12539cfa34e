#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// Text that stays text in XML and HTML. Control characters, which XML forbids, become spaces.
inline std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += static_cast<unsigned char>(c) < 0x20 ? ' ' : c;
    }
  }
  return escaped;
}

/// SVG elements and the room that they take, in pixels.
struct Drawing {
  double width = 0;
  double height = 0;
  std::string elements{};

  static constexpr double font_size = 12;

  /// A generous guess, since the reader's font is not known.
  static double text_width(std::string_view text) {
    double width = 0;
    for (const char c : text) {
      const auto byte = static_cast<unsigned char>(c);
      const bool broad = byte >= 0xE0 || std::string_view("MWmw@%").find(c) !=
                                             std::string_view::npos;  // As most of Asia's scripts are.
      width += broad ? 1.05 : byte >= 0xC0 || (c >= 'A' && c <= 'Z') ? 0.75 : byte < 0x80 ? 0.63 : 0;
    }
    return width * font_size;
  }

  /// To a tenth of a pixel, which keeps files small.
  static double pixels(double value) { return std::round(value * 10) / 10; }

  /// `anchor` is "start", "middle" or "end". The text is centred on y, and then turned about (x, y).
  void text(double x, double y, std::string_view content, std::string_view anchor = "start", double degrees = 0,
            std::string_view attributes = "") {
    elements += concat("<text transform=\"translate(", pixels(x), ' ', pixels(y), ')',
                       degrees == 0 ? "" : concat(" rotate(", degrees, ')'), R"(" y="4" text-anchor=")", anchor, "\" ",
                       attributes, '>', escape_markup(content), "</text>\n");
  }

  void path(std::string_view steps, std::string_view attributes) {
    elements += concat("<path d=\"", steps, "\" ", attributes, "/>\n");
  }

  void rectangle(double x, double y, double across, double down, std::string_view attributes) {
    path(concat('M', pixels(x), ' ', pixels(y), 'h', pixels(across), 'v', pixels(down), 'h', -pixels(across), 'z'),
         attributes);
  }

  /// Adds another drawing with its top left corner here, and grows to hold it.
  void place(const Drawing& part, double x, double y) {
    elements += concat("<g transform=\"translate(", pixels(x), ' ', pixels(y), ")\">\n", part.elements, "</g>\n");
    width = std::max(width, x + part.width);
    height = std::max(height, y + part.height);
  }

  [[nodiscard]] std::string svg() const {
    return concat(R"(<svg xmlns="http://www.w3.org/2000/svg" width=")", std::ceil(width), "\" height=\"",
                  std::ceil(height), "\" viewBox=\"0 0 ", std::ceil(width), ' ', std::ceil(height),
                  R"(" font-family="sans-serif" font-size=")", font_size, "\">\n",
                  R"(<rect width="100%" height="100%" fill="#fff"/>)", '\n', elements, "</svg>\n");
  }
};

/// Text that takes at most `width`, with its middle left out if need be. Labels often differ only at their ends.
inline std::string shortened(std::string_view text, double width) {
  if (Drawing::text_width(text) <= width) return std::string(text);
  const auto continues = [&](std::size_t i) {
    return i < text.size() && (static_cast<unsigned char>(text[i]) & 0xC0U) == 0x80;
  };
  const double half = width / 2 - Drawing::font_size;
  std::size_t head = 0;
  while (head < text.size() && (continues(head) || Drawing::text_width(text.substr(0, head + 1)) <= half)) ++head;
  std::size_t tail = text.size();
  while (tail > head && Drawing::text_width(text.substr(tail - 1)) <= half) --tail;
  while (continues(tail)) ++tail;
  return concat(text.substr(0, head), "…", text.substr(tail));
}

/// A drawing under a line of text.
inline Drawing captioned(std::string_view caption, const Drawing& figure) {
  Drawing whole{.width = 28 + Drawing::text_width(caption)};
  whole.text(14, 14, caption);
  whole.place(figure, 0, 24);
  return whole;
}

/// Drawings in rows of `columns`.
inline Drawing grid(const std::vector<Drawing>& parts, std::size_t columns) {
  double width = 0;
  for (const Drawing& part : parts) width = std::max(width, part.width);
  Drawing whole;
  double top = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i % columns == 0) top = whole.height;
    whole.place(parts[i], static_cast<double>(i % columns) * width, top);
  }
  return whole;
}

}  // namespace rkhsnet
