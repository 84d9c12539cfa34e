#pragma once

// How new some data is to a model, as far as its provenance can show it.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <vector>

#include "rkhsnet/core/parallel.hpp"
#include "rkhsnet/deploy/provenance.hpp"
#include "rkhsnet/diagnosis/data/split.hpp"

namespace rkhsnet::detail {

/// Each row as an excerpt. The rows are as they were read, without resampling or noise.
inline std::vector<Excerpt> origins_of(Recordings rows, Index threads) {
  std::map<const Recording*, std::uint64_t> checksums;
  std::vector<const Recording*> distinct;
  for (const LabelledRecording& row : rows) {
    if (checksums.try_emplace(row.recording.get()).second) distinct.push_back(row.recording.get());
  }
  parallel_for(std::ssize(distinct), threads,
               [&](Index i) { checksums.at(distinct[to_size(i)]) = distinct[to_size(i)]->checksum(); });
  std::vector<Excerpt> origins;
  for (const LabelledRecording& row : rows) {
    const std::uint64_t signal = checksums.at(row.recording.get());
    const std::uint64_t group =
        row.group.empty() ? 0 : Checksum().add(lower_case(with_plain_spaces(row.group))).value();
    origins.push_back(
        {signal, row.recording->file == 0 ? signal : row.recording->file, group, row.start, row.start + row.length()});
  }
  return origins;
}

/// One for each 1,024 samples, as far as 4,096 go round. The rows are as they were read.
inline std::vector<Fingerprint> fingerprints_of(Recordings rows, Index threads) {
  Index samples = 0;
  for (const LabelledRecording& row : rows) samples += row.length();
  const Index spacing = std::max<Index>(1024, samples / 4096);
  return all_fingerprints(std::ssize(rows), threads, [&](Index i) {
    const LabelledRecording& row = rows[to_size(i)];
    return fingerprints_in(row.samples(), i, row.start,
                           std::max<Index>(row.length() / spacing, std::clamp<Index>(16384 / std::ssize(rows), 1, 6)));
  });
}

/// Where segments of rows, which may have been resampled since, lie in their files.
inline std::vector<Excerpt> excerpts_of(const std::vector<Excerpt>& origins, Recordings rows,
                                        const Segments& segments) {
  std::vector<Excerpt> excerpts;
  for (const Segment& segment : segments) {
    const Excerpt& whole = origins.at(segment.row);
    const auto in_file = [&](Index at) {
      return whole.start + at * (whole.stop - whole.start) / rows[segment.row].length();
    };
    excerpts.push_back({whole.signal, whole.file, whole.group, in_file(segment.start), in_file(segment.stop)});
  }
  return excerpts;
}

inline std::uint64_t checksum_of(std::vector<Excerpt> excerpts) {
  std::ranges::sort(excerpts);
  std::string bytes;
  for (const Excerpt& excerpt : excerpts) {
    encode(excerpt.signal, bytes);
    for (const Index position : {excerpt.start, excerpt.stop}) encode<std::int64_t>(position, bytes);
  }
  return Checksum().add(bytes).value();
}

/// The least strict relation that any of the excerpts has to the model's data. None if the model does not record it.
/// `copied` has the same samples as excerpts of the model's own recordings, where they are copies.
inline SplitRule scope_of(const Provenance& model, std::vector<Excerpt> scored,
                          const std::vector<Excerpt>& copied = {}) {
  if (model.seen.empty()) return SplitRule::none;
  for (std::size_t rule = 0; rule < split_rule_texts.size(); ++rule) {
    if (split_rule_texts[rule].name == model.test_scope && checksum_of(scored) == model.test)
      return static_cast<SplitRule>(rule);
  }

  scored.insert(scored.end(), copied.begin(), copied.end());
  std::map<std::uint64_t, std::vector<Excerpt>> recordings;
  std::set<std::uint64_t> groups;
  for (const Excerpt& seen : model.seen) {
    for (const std::uint64_t checksum : {seen.signal, seen.file}) recordings[checksum].push_back(seen);
    groups.insert(seen.group);
  }
  SplitRule scope = SplitRule::group;
  for (const Excerpt& excerpt : scored) {
    if (excerpt.group == 0 || groups.contains(0) || groups.contains(excerpt.group))
      scope = std::max(scope, SplitRule::recording);
    for (const std::uint64_t checksum : {excerpt.signal, excerpt.file}) {
      for (const Excerpt& seen : recordings[checksum])
        scope =
            std::max(scope, seen.start < excerpt.stop && excerpt.start < seen.stop ? SplitRule::seen : SplitRule::time);
    }
    if (scope == SplitRule::seen) break;
  }
  return scope;
}

/// For segments of `rows`, which were read as `given`.
inline SplitRule scope_of(const Provenance& model, Recordings given, Recordings rows, const Segments& segments,
                          Index threads) {
  const std::vector<Excerpt> scored = excerpts_of(origins_of(given, threads), rows, segments);
  const FingerprintIndex index(model.fingerprints);
  std::vector<bool> used(given.size());
  for (const Segment& segment : segments) used[segment.row] = true;
  const auto matches = parallel_map(std::ssize(given), threads, [&](Index row) {
    return used[to_size(row)] ? index.find(given[to_size(row)].samples()) : std::vector<FingerprintIndex::Match>();
  });
  std::vector<Excerpt> copied;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const LabelledRecording& row = given[segments[i].row];
    for (const auto& [owner, offset] : matches[segments[i].row]) {
      const Excerpt& seen = model.seen.at(to_size(owner));
      copied.push_back({seen.signal, seen.file, seen.group, scored[i].start - row.start + offset,
                        scored[i].stop - row.start + offset});
    }
    // The files of format 1 have the checksum of a group's name as it was spelt.
    if (!row.group.empty()) copied.push_back({.group = Checksum().add(lower_case(row.group)).value()});
  }
  return scope_of(model, scored, copied);
}

inline Provenance provenance_of(const std::vector<Excerpt>& origins, const std::vector<Fingerprint>& fingerprints,
                                Recordings rows, const Split& split) {
  std::map<std::size_t, Segment> spans;
  for (const Segments* part : {&split.train, &split.validation}) {
    for (const Segment& segment : *part) {
      Segment& span = spans.try_emplace(segment.row, segment).first->second;
      span = {segment.row, std::min(span.start, segment.start), std::max(span.stop, segment.stop)};
    }
  }
  Segments seen;
  for (const auto& entry : spans) seen.push_back(entry.second);
  Provenance provenance{.seen = excerpts_of(origins, rows, seen)};
  for (Fingerprint fingerprint : fingerprints) {
    const auto owner = std::ranges::lower_bound(seen, to_size(fingerprint.owner), {}, &Segment::row);
    if (owner == seen.end() || owner->row != to_size(fingerprint.owner)) continue;
    fingerprint.owner = owner - seen.begin();
    provenance.fingerprints.push_back(fingerprint);
  }
  if (split.test.empty()) return provenance;
  const std::vector<Excerpt> test = excerpts_of(origins, rows, split.test);
  provenance.test_scope =
      describe(split.test_rule == SplitRule::manual ? scope_of(provenance, test) : split.test_rule).name;
  provenance.test = checksum_of(test);
  return provenance;
}

}  // namespace rkhsnet::detail
