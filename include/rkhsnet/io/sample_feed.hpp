#pragma once

#include <array>
#include <istream>
#include <string>
#include <vector>

#include "rkhsnet/core/bytes.hpp"
#include "rkhsnet/io/channel_choice.hpp"
#include "rkhsnet/io/column_reader.hpp"

namespace rkhsnet {

/// Lines of text, or little-endian numbers with the channels interleaved. Whole numbers count as in a WAV file.
enum class SampleFormat { text, f32, f64, s16 };
inline constexpr std::array<std::string_view, 4> sample_format_names{"text", "f32", "f64", "s16"};

/// Reads samples as they arrive, one of each channel at a time. It cannot look ahead as a file's reader does, so text
/// has at most one line of names, and then numbers alone. A missing sample is NaN.
class SampleFeed {
 public:
  SampleFeed(std::istream& in, SampleFormat format, Index channels, ReadOptions options = {})
      : in_(&in), format_(format), options_(std::move(options)), frame_(to_size(channels)) {
    require(format == SampleFormat::text || options_.channel.empty(), "only text has columns to choose from");
  }

  /// Empty at the end.
  std::span<const double> next() {
    return (format_ == SampleFormat::text ? read_line() : read_numbers()) ? std::span(frame_) : std::span<double>();
  }

  /// Of the chosen columns, once the first samples have been read.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// In Hz, from a column that is named as time, over the lines so far. Whole numbers without a unit are an index.
  [[nodiscard]] std::optional<double> rate() const {
    if (!(last_time_ > first_time_) || !(ticks_ || fractions_)) return std::nullopt;
    return ticks_.value_or(1) * static_cast<double>(frames_ - 1) / (last_time_ - first_time_);
  }

 private:
  bool read_numbers() {
    const std::size_t size = format_ == SampleFormat::f64 ? 8 : format_ == SampleFormat::f32 ? 4 : 2;
    bytes_.resize(size * frame_.size());
    if (!in_->read(bytes_.data(), std::ssize(bytes_))) {
      require(in_->gcount() == 0, "it ends in the middle of a sample");
      return false;
    }
    if (start_.size() < 6) start_ += bytes_;
    require(!start_.starts_with("RIFF") && !start_.starts_with("fLaC") && !start_.starts_with("\x93NUMPY"),
            "it is a file with a header, and not bare samples; give it by its name");
    for (std::size_t c = 0; c < frame_.size(); ++c)
      frame_[c] = size == 8   ? decode<double>(bytes_, 8 * c)
                  : size == 4 ? decode<float>(bytes_, 4 * c)
                              : decode<std::int16_t>(bytes_, 2 * c) / 32768.0;
    return true;
  }

  bool read_line() {
    while (std::getline(*in_, bytes_)) {
      const std::string_view line = ++line_ == 1 ? detail::without_bom(bytes_) : bytes_;
      require(line.find('\0') == std::string_view::npos, Remedy::sample_format, "it is not UTF-8 text");
      require(line.find('\r') >= line.size() - 1, "its lines must end in LF or CRLF");
      const bool first = columns_.empty();
      if (first) delimiter_ = delimiter_of(line);
      detail::RowReader reader(line, delimiter_);
      const bool blank = !reader.next(cells_) && reader.separator_rows() == 0;
      if (blank && (frames_ == 0 || width_ > 1)) continue;  // In a single column, it is an empty cell.
      if (first && choose_columns(line)) continue;
      require(blank || (cells_.size() <= width_ && reader.width() >= width_), "line ", line_, " has ", reader.width(),
              " columns, not ", width_);
      for (std::size_t c = 0; c < frame_.size(); ++c)
        frame_[c] = sample(columns_[c] < cells_.size() ? cells_[columns_[c]] : "");
      last_time_ = time_column_ < cells_.size() ? detail::parse_number(cells_[time_column_]).value_or(NAN) : NAN;
      fractions_ = fractions_ || std::fmod(last_time_, 1) > 0;
      if (frames_++ == 0) first_time_ = last_time_;
      return true;
    }
    return false;
  }

  [[nodiscard]] char delimiter_of(std::string_view line) const {
    for (const char candidate : {'\t', ';', ','}) {
      if (line.find(candidate) != std::string_view::npos && (candidate != ',' || options_.decimal != Decimal::comma))
        return candidate;
    }
    return detail::parse_number(detail::trim(line).substr(0, detail::trim(line).find_first_of(" \r"))) ||
                   !options_.channel.empty()
               ? ' '
               : '\t';
  }

  /// From the first line. Returns whether that held names.
  bool choose_columns(std::string_view line) {
    const bool header = std::ranges::none_of(cells_, [](std::string_view cell) {
      return detail::parse_number(cell) || detail::marks_missing_value(cell) || detail::is_damaged_number(cell);
    });
    require(
        header || delimiter_ != ',' || options_.decimal == Decimal::point || line.find('.') != std::string_view::npos,
        Remedy::decimal, "its commas could be decimal marks, or split columns");
    width_ = cells_.size();
    Recording all;
    for (std::size_t i = 0; i < width_; ++i) {
      if (header && detail::named_only_as_time(cells_[i])) {
        time_column_ = i;
        ticks_ = detail::ticks_per_second(cells_[i]);
        continue;
      }
      all.channels.push_back(
          {.name = header ? std::string(cells_[i]) : concat(i + 1), .number = static_cast<Index>(i + 1)});
    }
    for (const Channel& channel : matching_channels(all, options_.channel)) {
      columns_.push_back(to_size(channel.number - 1));
      names_.push_back(channel.name);
    }
    require(columns_.size() == frame_.size(), Remedy::channel, "it has ", columns_.size(), " signals (", join(names_),
            "), but the model takes ", frame_.size());
    return header;
  }

  [[nodiscard]] double sample(std::string_view cell) const {
    if (cell.empty() || detail::marks_missing_value(cell)) return NAN;
    const std::optional<double> value = detail::parse_ungrouped(cell);
    const char other = options_.decimal == Decimal::comma ? '.' : ',';
    require(value && cell.find(other) == std::string_view::npos, value ? Remedy::decimal : Remedy::none, "line ", line_,
            ": \"", cell.substr(0, 40), "\" is not a number", value ? " with that decimal mark" : "");
    return *value;
  }

  std::istream* in_;
  SampleFormat format_;
  ReadOptions options_;
  std::vector<double> frame_;
  std::string bytes_;
  detail::Cells cells_;
  std::vector<std::size_t> columns_;
  std::vector<std::string> names_;
  std::size_t width_ = 0;
  char delimiter_ = ' ';
  Index line_ = 0;
  Index frames_ = 0;
  std::string start_;
  std::size_t time_column_ = std::string::npos;
  std::optional<double> ticks_;
  double first_time_ = 0;
  double last_time_ = 0;
  bool fractions_ = false;
};

}  // namespace rkhsnet
