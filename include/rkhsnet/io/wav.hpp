#pragma once

// Needs libsndfile.

#include <sndfile.h>

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "rkhsnet/core/bytes.hpp"
#include "rkhsnet/core/file.hpp"
#include "rkhsnet/io/arrays.hpp"
#include "rkhsnet/io/signals.hpp"

namespace rkhsnet {

inline bool is_wav_or_flac(std::string_view bytes) {
  if (bytes.starts_with("ID3") && bytes.size() >= 10) {  // A tag, whose size has seven bits in each of four bytes.
    std::size_t size = 0;
    for (const char byte : bytes.substr(6, 4)) size = 128 * size + static_cast<unsigned char>(byte) % 128;
    return bytes.substr(std::min(10 + size, bytes.size())).starts_with("fLaC");
  }
  return bytes.starts_with("RIFF") || bytes.starts_with("RIFX") || bytes.starts_with("RF64") ||
         bytes.starts_with("fLaC");
}

namespace detail {

struct CloseSoundFile {
  void operator()(SNDFILE* file) const { sf_close(file); }
};
using SoundFile = std::unique_ptr<SNDFILE, CloseSoundFile>;

/// libsndfile reads what there is of a truncated file and says nothing, so the declared size is checked here.
inline void require_whole_wav(std::string_view bytes) {
  const std::endian order = bytes.starts_with("RIFX") ? std::endian::big : std::endian::little;
  std::optional<std::uint64_t> long_size;
  for (std::size_t at = 12;;) {
    std::uint64_t size = decode<std::uint32_t>(bytes, at + 4, order);
    const std::string_view id = bytes.substr(at, 4);
    at += 8;
    if (id == "ds64") long_size = decode<std::uint64_t>(bytes, at + 8);
    if (id == "fmt " && decode<std::uint16_t>(bytes, at, order) == 1) {
      const auto field = [&](std::size_t offset) {
        return std::size_t{decode<std::uint16_t>(bytes, at + offset, order)};
      };
      require(field(12) == field(2) * ((field(14) + 7) / 8), "its samples of ", field(14), " bits lie in frames of ",
              field(12),
              " bytes, and it does not say where; record it again with as many bits as it stores, such as S32_LE");
    }
    if (id == "data") {
      // All ones sends RF64 to its ds64 chunk. Elsewhere it means that the writer was streaming and could not know,
      // for which SoX and arecord write about 2^31.
      if (size == 0xFFFFFFFF) size = long_size.value_or(0);
      if (size >= 0x7FFFE000 && size <= 0x80000000) size = 0;
      require(size <= bytes.size() - at, "the file is truncated: it declares ", size, " bytes of samples, but holds ",
              bytes.size() - at);
      return;
    }
    at += size + size % 2;
  }
}

}  // namespace detail

/// Reads WAV of any sample type, RF64 or FLAC. Full scale is ±1, and the channels are named 1, 2 and so on.
inline Recording read_wav(const std::filesystem::path& path) {
  const bool wav = read_file(path, 1) == "R";
  if (wav) detail::require_whole_wav(read_file(path));
  SF_INFO info{};
  const detail::SoundFile file(sf_open(path.string().c_str(), SFM_READ, &info));
  if (!file) fail("cannot read it as sound: ", sf_strerror(nullptr));

  const auto require_room = [&](sf_count_t frames) {
    detail::require_sample_count(static_cast<double>(frames) * info.channels);
  };
  if (info.frames != SF_COUNT_MAX) require_room(info.frames);
  Recording recording{.rate = info.samplerate, .layout = {wav ? "WAV" : "FLAC"}};
  if (SF_BROADCAST_INFO extension{};
      sf_command(file.get(), SFC_GET_BROADCAST_INFO, &extension, sizeof extension) == SF_TRUE) {
    recording.time = Moment::in(
        concat(std::string_view(std::data(extension.origination_date), std::size(extension.origination_date)), ' ',
               std::string_view(std::data(extension.origination_time), std::size(extension.origination_time))));
  }
  for (Index number = 1; number <= info.channels; ++number) recording.channels.push_back({concat(number), {}, number});
  // Block by block, so that a false length in the header claims no memory.
  constexpr sf_count_t block_frames = 4096;
  std::vector<double> block(to_size(block_frames * info.channels));
  while (const sf_count_t frames = sf_readf_double(file.get(), block.data(), block_frames)) {
    require_room(recording.length() + frames);
    for (std::size_t i = 0; i < to_size(frames * info.channels); ++i) {
      recording.channels[i % recording.channels.size()].samples.push_back(block[i]);
    }
  }
  require(sf_error(file.get()) == SF_ERR_NO_ERROR && (recording.length() == info.frames || info.frames == SF_COUNT_MAX),
          "the file is truncated or damaged: ", recording.length(), " of its ", info.frames, " samples could be read");
  return recording;
}

/// Writes one signal as 32-bit float, which does not clip beyond ±1.
inline void write_wav(const std::filesystem::path& path, const Signals& signals) {
  const std::optional<double> rate = signals.rate;
  if (!rate) fail(Remedy::rate, "a WAV file needs a sample rate, unlike .csv or .npy");
  require(*rate >= 1 && *rate < 2e9 && same_rate(*rate, std::round(*rate)), "a WAV file cannot hold the rate ", *rate,
          " Hz");
  PendingFile pending(path);
  SF_INFO info{};
  info.samplerate = static_cast<int>(std::lround(*rate));
  std::vector<double> copy;
  const std::span<const double> samples = signals.interleaved(copy);
  const auto frames = static_cast<sf_count_t>(signals.length());
  info.channels = static_cast<int>(signals.columns.size());
  info.format = (samples.size() < 1'000'000'000 ? SF_FORMAT_WAV : SF_FORMAT_RF64) | SF_FORMAT_FLOAT;
  detail::SoundFile file(sf_open(pending.path().string().c_str(), SFM_WRITE, &info));
  if (!file) fail("cannot write it: ", sf_strerror(nullptr));
  sf_command(file.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);  // It holds the time, and files should repeat.
  if (sf_writef_double(file.get(), samples.data(), frames) != frames) {
    fail("cannot write it: ", sf_strerror(file.get()));
  }
  require(sf_close(file.release()) == 0, "cannot finish writing it");
  pending.commit();
}

}  // namespace rkhsnet
