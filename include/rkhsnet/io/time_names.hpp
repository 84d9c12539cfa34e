#pragma once

// What a column's name, or a setting in a heading, says about time.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/io/cells.hpp"
#include "rkhsnet/io/read_options.hpp"

namespace rkhsnet::detail {

/// The lower-case words of a name: "Time [ms]" and "TimeMs" give "time" and "ms". Bytes beyond ASCII count as letters,
/// and so does the '?' that is left of a lost one.
inline std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  const std::string lower = lower_case(name);
  for (std::size_t i = 0; i < lower.size(); ++i) {
    const char c = lower[i];
    const bool letter = (c >= 'a' && c <= 'z') || is_digit(c) || c == '?' || static_cast<unsigned char>(c) >= 0x80;
    const bool capital_after_small = c != name[i] && words.back().size() > 1 && lower[i - 1] == name[i - 1] &&
                                     name[i - 1] >= 'a' && name[i - 1] <= 'z';
    if ((!letter || capital_after_small) && !words.back().empty()) words.emplace_back();
    if (letter) words.back() += c;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

inline std::optional<TimeUnit> time_unit_of(std::string_view word) {
  constexpr std::array<std::string_view, 6> spellings{
      " s sec secs second seconds 秒 с ",
      " ms msec millis millisecond milliseconds 毫秒 мс ",
      " us usec µs μs µsec μsec micros microsecond microseconds 微秒 мкс ",
      " ns nsec nanos nanosecond nanoseconds ",
      " min minutes ",
      " h hours "};
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    if (is_among(word, spellings[i])) return static_cast<TimeUnit>(i);
  }
  return std::nullopt;
}

inline double per_second(TimeUnit unit) {
  return std::array{1.0, 1e3, 1e6, 1e9, 1.0 / 60, 1.0 / 3600}.at(static_cast<std::size_t>(unit));
}

struct TimeName {
  bool time = false;         ///< It has a word for time.
  bool other_words = false;  ///< It says more, as "time to failure" does.
  bool other_unit = false;   ///< It has a unit, and that is not a known one of time.
  std::optional<TimeUnit> unit{};

  /// The unit is `given`, or else what the name has in brackets, or else any of its words.
  explicit TimeName(std::string_view name, std::string_view given = "") {
    const std::size_t open = std::min(name.find_first_of("(["), name.size());
    const std::vector<std::string> words = words_of(name.substr(0, open));
    for (const std::string& word : words) {
      const bool named = is_among(word,
                                  " time times timestamp ts tout seconds millis micros zeit temps tiempo tempo tijd "
                                  "czas 时间 時間 시간 Время время ");
      time = time || named;
      if (const auto own = time_unit_of(word)) unit = own;
      other_words = other_words || !(named || time_unit_of(word) || parse_ungrouped(word) ||
                                     is_among(word, " t stamp elapsed relative rel sample vector plot unix epoch in "));
    }
    if (!time && name.find('/') != nowhere && !name.starts_with("t/")) unit.reset();  // As in "mm/s".
    if (given.empty() || given == "-") given = name.substr(open, name.find_first_of(")]", open) - open);
    if (const auto stated = words_of(given); !stated.empty()) {
      unit = stated.size() == 1 ? time_unit_of(stated.front()) : std::nullopt;
      other_unit = !unit;
    }
    // "T" is as likely a temperature.
    time = time || (!other_words && std::ranges::count(words, "t") > 0 && (unit || name.starts_with('t')));
    time = time || (words.size() == 1 && is_among(name, " ms us µs msec usec "));
    if (name == "X_Value") *this = TimeName("time", "s");  // LabVIEW's.
  }

  [[nodiscard]] bool only_time() const { return time && !other_words; }
};

/// Rounded times give 11999.97 Hz for 12000. This undoes that, where the change moves no sample by a whole step.
inline double tidy_rate(double rate, std::size_t samples) {
  if (std::abs(std::round(rate) - rate) <= 1e-9 * rate) return std::round(rate);
  for (const double grain : {100.0, 10.0, 1.0}) {
    const double round = std::round(rate / grain) * grain;
    if (std::abs(round - rate) <= rate * std::min(1e-3, 1 / static_cast<double>(samples))) return round;
  }
  return rate;
}

/// Without a unit, a lower rate could be in kHz, and a longer step in milliseconds.
inline constexpr double least_rate_without_unit = 100;

/// The rate that a setting gives, if its name is that of a sample rate or of a step, with any unit after it.
inline std::optional<double> named_rate(std::string_view name, double value) {
  const std::string key = join(words_of(name), "");
  for (std::size_t end = 1; end <= std::min<std::size_t>(key.size(), 20) && std::isnormal(value) && value > 0; ++end) {
    const std::string unit = key.substr(end);
    double rate = 0;
    if (is_among(key.substr(0, end),
                 " fs sr samplerate samplingrate samplefrequency samplingfrequency samplingfreq ")) {
      rate = is_among(unit, " khz kss ksas ") ? 1e3 * value : is_among(unit, "  hz ss sas sps ") ? value : 0;
    } else if (is_among(key.substr(0, end),
                        " dt deltat deltax tinterval tinc increment xincrement wfincrement timestep "
                        "sampleinterval samplinginterval sampleperiod samplingperiod ")) {
      if (const auto own = unit.empty() ? TimeUnit::s : time_unit_of(unit))
        rate = tidy_rate(per_second(*own) / value, 2000);
    }
    if (std::isnormal(rate) && (!unit.empty() || rate >= least_rate_without_unit)) return rate;
  }
  return std::nullopt;
}

/// The unit in a setting such as "Time unit: min" or "Horizontal Units,s". Empty for any other.
inline std::string time_unit_in_text(std::string_view line) {
  const std::vector<std::string> words = words_of(line);
  const bool states =
      words.size() >= 3 && is_among(words[0], " time horizontal x ") && is_among(words[1], " unit units ");
  return states ? words[2] : "";
}

/// From a line such as "Sample rate: 25.6 kHz", or LabVIEW's "Delta_X 3.906250E-5 3.906250E-5".
inline std::optional<double> rate_in_text(std::string line) {
  const std::size_t start = line.find_first_of(decimal_digits);
  if (start == nowhere || line.size() > 1000) return std::nullopt;
  const std::size_t end = std::min(line.find_first_not_of("0123456789.,eE+-", start), line.size());
  const std::string number = line.substr(start, line.find_last_of(decimal_digits, end) + 1 - start);
  for (std::size_t at = start; at != nowhere; at = line.find(number)) line.replace(at, number.size(), " ");
  const double value = parse_number(number).value_or(NAN);
  const std::optional<double> rate = named_rate(line, value);
  // In hertz, 25,600 cannot be 25.6.
  if (rate == value && value < 100 && (may_be_grouped(number, ',') || may_be_grouped(number, '.'))) return 1e3 * value;
  if (!rate || value >= 1) return rate;
  // A step that was rounded to 0.000039 or 0.000020 no longer says what the rate was.
  const std::string_view mantissa = std::string_view(number).substr(0, number.find_first_of("eE"));
  const auto figures = std::ranges::count_if(mantissa.substr(mantissa.find_first_of("123456789")), is_digit);
  const bool exact = std::abs(std::remainder(1 / value, 1)) < 1e-6 && (figures == 3 || !number.ends_with('0'));
  return figures >= 4 || exact ? rate : std::nullopt;
}

}  // namespace rkhsnet::detail
