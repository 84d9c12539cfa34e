#pragma once

#include <array>
#include <istream>
#include <set>
#include <string>
#include <vector>

#include "rkhsnet/core/bytes.hpp"
#include "rkhsnet/io/channel_choice.hpp"
#include "rkhsnet/io/encoding.hpp"
#include "rkhsnet/io/table_reader.hpp"

namespace rkhsnet {

/// Lines of text, or little-endian numbers with the channels interleaved. Whole numbers count as in a WAV file.
enum class SampleFormat { text, f32, f64, s16 };
inline constexpr std::array<std::string_view, 4> sample_format_names{"text", "f32", "f64", "s16"};

/// Reads samples as they arrive, with the channels interleaved. Text follows the rules of a file, so its first samples
/// come once 64 rows have. A missing sample is NaN.
class SampleFeed {
 public:
  SampleFeed(std::istream& in, SampleFormat format, Index channels, ReadOptions options = {})
      : in_(&in), format_(format), options_(std::move(options)), channels_(to_size(channels)) {
    require(channels >= 1, "a stream needs at least one channel");
    frame_.resize(channels_);
    require(format == SampleFormat::text || options_.channel.empty(), "only text has columns to choose from");
    require(!options_.has_windows(), "a stream has one sample a row; give windows as a file");
    if (!options_.encoding.empty()) decoder_.emplace(options_.encoding);
  }

  /// One sample of each channel, or up to `most` of each if they have come already. Empty at the end.
  std::span<const double> next(std::size_t most = 1) {
    return (format_ == SampleFormat::text ? read_row() : read_numbers(most)) ? std::span(frame_) : std::span<double>();
  }

  /// Of the chosen columns, once the first samples have been read.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// The first rows of text, as a file of them would be read: the chosen channels, and any rate.
  [[nodiscard]] Recording description() const { return table_ && rows_ <= kept_rows ? describe() : described_; }

  /// What has been found doubtful since the last call.
  Remarks take_remarks() { return std::exchange(remarks_, {}); }

 private:
  bool read_numbers(std::size_t most) {
    const std::size_t size = format_ == SampleFormat::f64 ? 8 : format_ == SampleFormat::f32 ? 4 : 2;
    const auto waiting = static_cast<std::size_t>(std::max<std::streamsize>(in_->rdbuf()->in_avail(), 0));
    frame_.resize(std::max<std::size_t>(std::min(waiting / (size * channels_), most), 1) * channels_);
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

  /// The next line as UTF-8, with "\n" for any ending. Empty at the end.
  std::string next_line() {
    for (std::streambuf& in = *in_->rdbuf(); bytes_.find_first_of("\r\n") == detail::nowhere;) {
      std::string piece;
      for (int c = 0; c != '\n' && c != '\r' && piece.size() < 4096 && (c = in.sbumpc()) != EOF;)
        piece += static_cast<char>(c);
      if (piece.empty()) return std::exchange(bytes_, {});
      if (decoder_) piece = (*decoder_)(piece);
      require(piece.find('\0') == detail::nowhere, Remedy::sample_format, "it is not UTF-8 text");
      require(bytes_.size() < 1 << 20, "it has a line of over 1 MiB");
      if (!piece.empty() && std::exchange(after_return_, false) && piece[0] == '\n') piece.erase(0, 1);
      bytes_ += piece;
    }
    const std::size_t end = bytes_.find_first_of("\r\n");
    std::string line = bytes_.substr(0, end) + '\n';
    after_return_ = bytes_.substr(end) == "\r";
    bytes_.erase(0, end + (bytes_.substr(end, 2) == "\r\n" ? 2 : 1));
    return line;
  }

  bool start_table() {
    std::string head;
    for (detail::HeadCounter counter(options_.skip_rows); !counter.enough();) {
      const std::string line = next_line();
      if (line.empty()) break;
      counter.add(std::string_view(line).substr(0, line.find('\n')));
      head += line;
    }
    if (head.empty()) return false;
    table_.emplace(detail::table_text(head), options_).read(detail::without_bom(head));
    const Recording chosen = describe();
    names_ = chosen.names();
    require(names_.size() == frame_.size(), Remedy::channel, "it has ", names_.size(), " signals (", join(names_),
            "), but the model takes ", frame_.size());
    for (const Channel& channel : chosen.channels) {
      const auto& all = table_->columns();
      const auto own = std::ranges::find(all, channel.number, [](const auto& column) { return column.channel.number; });
      columns_.push_back(to_size(own - all.begin()));
    }
    tell(chosen.remarks);
    return true;
  }

  [[nodiscard]] Recording describe() const {
    Recording all = table_->description();
    for (const auto& column : table_->columns()) all.channels.emplace_back(column.channel).rate = table_->stated_rate();
    detail::take_time_axes(all, options_, 3);
    const detail::ChannelList chosen = matching_channels(all, options_.channel);
    all.rate = common_rate(chosen);
    if (options_.rate)
      std::erase_if(all.remarks, [](const Remark& remark) { return remark.remedy == Remedy::time_unit; });
    for (Remark& remark : all.remarks) {
      if (remark.text == detail::uneven_times)
        remark.text += ", but a stream is taken as evenly spaced; give it as a file";
    }
    all.channels = std::vector<Channel>(chosen.begin(), chosen.end());
    return all;
  }

  void tell(const Remarks& remarks) {
    for (const Remark& remark : remarks) {
      if (told_.insert(remark.text).second) remarks_.push_back(remark);
    }
  }

  bool read_row() {
    if (!table_ && !start_table()) return false;
    auto& all = table_->columns();
    while (row_ == all.front().channel.samples.size()) {
      if (rows_ == kept_rows) described_ = describe();
      if (rows_ >= kept_rows) {
        for (auto& column : all) column.channel.samples.clear();
        row_ = 0;
        rows_ = kept_rows + 1;
      }
      const std::string line = next_line();
      if (line.empty()) {
        tell(table_->description().remarks);
        return false;
      }
      table_->read(line);
    }
    for (std::size_t c = 0; c < frame_.size(); ++c) {
      frame_[c] = all[columns_[c]].channel.samples[row_];
      if (std::isnan(frame_[c])) tell({{all[columns_[c]].gap}});
    }
    ++row_;
    ++rows_;
    return true;
  }

  static constexpr Index kept_rows = 1 << 16;  // To judge the times by.

  std::istream* in_;
  SampleFormat format_;
  ReadOptions options_;
  std::size_t channels_;
  std::vector<double> frame_;
  std::string bytes_;
  std::string start_;
  std::optional<detail::Decoder> decoder_;
  bool after_return_ = false;
  std::optional<detail::TableReader> table_;
  std::vector<std::size_t> columns_;
  std::vector<std::string> names_;
  std::size_t row_ = 0;
  Index rows_ = 0;
  Recording described_;
  Remarks remarks_;
  std::set<std::string> told_;
};

}  // namespace rkhsnet
