#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/data/recordings.hpp"

namespace rkhsnet {

/// A half-open range of one row's samples, counted from the row's start.
struct Segment {
  std::size_t row = 0;
  Index start = 0;
  Index stop = 0;

  [[nodiscard]] Index length() const { return stop - start; }
  friend auto operator<=>(const Segment&, const Segment&) = default;
};

using Segments = std::vector<Segment>;

namespace detail {

/// Some segments, cut in two. Each function here aims to hold out `share` of every class.
struct Holdout {
  Segments kept;
  Segments held;
};

using ByClass = std::map<std::string, Index>;

/// A pool's groups or recordings, each with its samples of each class.
struct ShuffledUnits {
  std::map<std::string, ByClass> samples;
  ByClass total;
  std::vector<std::string> order;  ///< Shuffled from that of the rows, so that moving the files changes nothing.

  ShuffledUnits(Recordings rows, const Segments& pool, std::string LabelledRecording::*unit, Random& random) {
    for (const Segment& segment : pool) {
      const LabelledRecording& row = rows[segment.row];
      if (!samples.contains(row.*unit)) order.push_back(row.*unit);
      samples[row.*unit][row.label] += segment.length();
      total[row.label] += segment.length();
    }
    random.shuffle(order);
  }
};

/// Deals whole units into folds, each to the fold that so far has the least of its classes.
inline std::vector<Segments> deal_units(Recordings rows, const Segments& pool, Index count,
                                        std::string LabelledRecording::*unit, Random& random) {
  ShuffledUnits units(rows, pool, unit, random);
  std::vector<std::map<std::string, double>> shares(to_size(count));
  std::map<std::string, std::size_t> fold_of;
  for (const std::string& name : units.order) {
    const auto emptiest = std::ranges::min_element(shares, {}, [&](std::map<std::string, double>& fold) {
      double sum = 0;
      for (const auto& entry : units.samples[name]) sum += fold[entry.first] == 0 ? -1 : fold[entry.first];
      return sum;
    });
    for (const auto& [label, samples] : units.samples[name])
      (*emptiest)[label] += static_cast<double>(samples) / static_cast<double>(units.total[label]);
    fold_of[name] = to_size(emptiest - shares.begin());
  }
  std::vector<Segments> folds(to_size(count));
  for (const Segment& segment : pool) folds[fold_of[rows[segment.row].*unit]].push_back(segment);
  return folds;
}

/// Holds out whole units. A unit may have several classes. One is taken only if each of them keeps `reserve` samples,
/// so a class with a single unit gets none.
inline Holdout hold_out_units(Recordings rows, const Segments& pool, double share, Index reserve,
                              std::string LabelledRecording::*unit, Random& random) {
  ShuffledUnits units(rows, pool, unit, random);
  ByClass& total = units.total;
  ByClass held;
  std::set<std::string> chosen;
  const auto take_each = [&](auto wanted) {
    for (const std::string& name : units.order) {
      const ByClass& classes = units.samples[name];
      const auto spared = [&](const auto& entry) {
        return held[entry.first] + entry.second + reserve <= total[entry.first];
      };
      if (chosen.contains(name) || !std::ranges::all_of(classes, spared) || !wanted(classes)) continue;
      chosen.insert(name);
      for (const auto& [label, count] : classes) held[label] += count;
    }
  };
  for (const double most : {0.6, 1.0}) {  // First give every class one, and if possible not the bulk of its data.
    take_each([&](const ByClass& classes) {
      const auto modest = [&](const auto& entry) {
        return static_cast<double>(entry.second) <= most * static_cast<double>(total[entry.first]);
      };
      return std::ranges::all_of(classes, modest) &&
             std::ranges::any_of(classes, [&](const auto& entry) { return held[entry.first] == 0; });
    });
  }
  take_each([&](const ByClass& classes) {  // Then add those that bring their classes nearer the share.
    double gain = 0;
    for (const auto& [label, count] : classes) {
      const double missing = share * static_cast<double>(total[label]) - static_cast<double>(held[label]);
      gain += std::abs(missing) - std::abs(missing - static_cast<double>(count));
    }
    return gain > 0;
  });

  Holdout result;
  for (const Segment& segment : pool)
    (chosen.contains(rows[segment.row].*unit) ? result.held : result.kept).push_back(segment);
  return result;
}

/// Holds out the end of each segment: at least a window, where that leaves `reserve` samples. Of the segments that are
/// too short for that, it holds out the last ones of each recording and class.
inline Holdout hold_out_time(Recordings rows, const Segments& pool, double share, Index window, Index reserve) {
  Holdout result;
  std::map<std::pair<std::string_view, std::string_view>, Segments> short_ones;
  for (const Segment& segment : pool) {
    const Index wanted = std::max<Index>(std::llround(share * static_cast<double>(segment.length())), window);
    const Index length = std::min(wanted, segment.length() - reserve);
    if (length < window) {
      short_ones[{rows[segment.row].source, rows[segment.row].label}].push_back(segment);
      continue;
    }
    result.kept.push_back({segment.row, segment.start, segment.stop - length});
    result.held.push_back({segment.row, segment.stop - length, segment.stop});
  }
  for (auto& entry : short_ones) {
    Segments& segments = entry.second;
    std::ranges::stable_sort(segments, {}, [&](const Segment& segment) { return rows[segment.row].start; });
    const Index count = std::ssize(segments);
    const Index kept = std::min(
        count,
        std::max(count - std::max<Index>(std::llround(share * static_cast<double>(count)), 1), reserve / window));
    result.kept.insert(result.kept.end(), segments.begin(), segments.begin() + kept);
    result.held.insert(result.held.end(), segments.begin() + kept, segments.end());
  }
  std::ranges::sort(result.kept);
  std::ranges::sort(result.held);
  return result;
}

/// Cuts the segments into windows that do not overlap, and holds out random ones of each class.
inline Holdout hold_out_windows(Recordings rows, const Segments& pool, double share, Index window, Random& random) {
  std::map<std::string, Segments> by_class;
  for (const Segment& segment : pool) {
    for (Index start = segment.start; start + window <= segment.stop; start += window) {
      by_class[rows[segment.row].label].push_back({segment.row, start, start + window});
    }
  }
  Holdout result;
  double owed = 0;  // Rounding carries over from class to class, so that the total is as asked.
  for (auto& [label, windows] : by_class) {
    random.shuffle(windows);
    owed += share * static_cast<double>(windows.size());
    const Index count = std::min(std::max<Index>(std::llround(owed), 1), std::ssize(windows) - 1);
    owed -= static_cast<double>(count);
    result.held.insert(result.held.end(), windows.begin(), windows.begin() + count);
    result.kept.insert(result.kept.end(), windows.begin() + count, windows.end());
  }
  std::ranges::sort(result.held);
  std::ranges::sort(result.kept);
  return result;
}

}  // namespace detail
}  // namespace rkhsnet
