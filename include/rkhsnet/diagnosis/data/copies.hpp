#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "rkhsnet/diagnosis/data/fingerprint.hpp"
#include "rkhsnet/diagnosis/data/holdout.hpp"

namespace rkhsnet {
namespace detail {

/// Disjoint sets, in which each member knows how far it lies from its set's first.
class LinkedSets {
 public:
  explicit LinkedSets(std::size_t count) : parents_(count), offsets_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  Overlap find(std::size_t member) {
    while (parents_[parents_[member]] != parents_[member]) {
      offsets_[member] += offsets_[parents_[member]];
      parents_[member] = parents_[parents_[member]];
    }
    return {parents_[member], offsets_[member]};
  }

  /// `member` starts `offset` after `other`.
  void link(std::size_t member, std::size_t other, Index offset = 0) {
    const Overlap a = find(member);
    const Overlap b = find(other);
    if (a.set == b.set) return;
    const Index distance = b.offset + offset - a.offset;
    parents_[std::max(a.set, b.set)] = std::min(a.set, b.set);
    offsets_[std::max(a.set, b.set)] = a.set > b.set ? distance : -distance;
  }

 private:
  std::vector<std::size_t> parents_;
  std::vector<Index> offsets_;
};

/// Gives rows that overlap one source and one group, along with all other rows of those.
inline std::vector<LabelledRecording> with_copies_joined(Recordings given) {
  std::vector<LabelledRecording> rows(given.begin(), given.end());
  for (const auto unit : {&LabelledRecording::source, &LabelledRecording::group}) {
    LinkedSets sets(rows.size());
    std::map<std::string_view, std::size_t> firsts;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      sets.link(i, firsts.try_emplace(given[i].*unit, i).first->second);
      if (const auto& overlap = rows[i].overlap; overlap && overlap->set < rows.size()) sets.link(i, overlap->set);
    }
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].*unit = given[sets.find(i).set].*unit;
  }
  return rows;
}

/// `kept` without the samples that a copy has in `held`, and without what is then shorter than a window.
inline Segments without_copies(Recordings rows, const Segments& kept, const Segments& held, Index window) {
  std::map<std::size_t, std::set<std::pair<Index, Index>>> taken;
  for (const Segment& segment : held) {
    if (const auto& overlap = rows[segment.row].overlap)
      taken[overlap->set].emplace(overlap->offset + segment.start, overlap->offset + segment.stop);
  }
  Segments rest;
  for (Segment segment : kept) {
    if (const auto& overlap = rows[segment.row].overlap) {
      for (const auto& [start, stop] : taken[overlap->set]) {
        if (start - overlap->offset >= segment.stop) break;
        if (start - overlap->offset - segment.start >= window)
          rest.push_back({segment.row, segment.start, start - overlap->offset});
        segment.start = std::max(segment.start, stop - overlap->offset);
      }
      if (segment.length() < window) continue;
    }
    rest.push_back(segment);
  }
  return rest;
}

}  // namespace detail

/// The rows, with `overlap` set on those whose first channels share samples, even if those were trimmed, rescaled or
/// rounded since. A split then keeps them on one side. Adds a remark on them.
inline std::vector<LabelledRecording> with_copies_marked(Recordings given, Remarks& remarks, Index threads = 1) {
  const detail::FingerprintIndex index(detail::all_fingerprints(std::ssize(given), threads, [&](Index i) {
    const LabelledRecording& row = given[to_size(i)];
    return detail::fingerprints_in(row.samples(), i, 0, std::clamp<Index>(row.length() / 1024, 8, 256));
  }));
  const auto matches =
      parallel_map(std::ssize(given), threads, [&](Index i) { return index.find(given[to_size(i)].samples(), i); });
  detail::LinkedSets sets(given.size());
  std::set<std::size_t> linked;
  std::string example;
  for (std::size_t i = 0; i < given.size(); ++i) {
    for (const auto& [owner, offset] : matches[i]) {
      sets.link(i, to_size(owner), offset);
      linked.insert({i, to_size(owner)});
      if (example.empty()) example = concat(given[i].name(), " and ", given[to_size(owner)].name());
    }
  }
  std::vector<LabelledRecording> rows(given.begin(), given.end());
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i].overlap = linked.contains(i) ? std::optional(sets.find(i)) : std::nullopt;
  if (!linked.empty())
    remarks.push_back({concat(linked.size(), " rows are copies of one another, in whole or in part, such as ", example,
                              "; no split puts their samples on two sides")});
  return rows;
}

}  // namespace rkhsnet
