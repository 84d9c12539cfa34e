#pragma once

// Needs matio, zlib and libsndfile.

#include <filesystem>
#include <optional>
#include <span>

#include "rkhsnet/io/mat.hpp"
#include "rkhsnet/io/npy.hpp"
#include "rkhsnet/io/text.hpp"
#include "rkhsnet/io/wav.hpp"

namespace rkhsnet {

/// All the signals of a MAT, WAV, FLAC, NPY or text file. The contents decide which it is, and not the name.
inline Recording read_all_channels(const std::filesystem::path& path, const ReadOptions& options = {}) {
  return within(path.string(), [&] {
    const std::string start = read_file(path, 128);
    if (is_wav_or_flac(start)) return read_wav(path);
    if (start.starts_with(npy_magic)) return parse_npy(read_file(path));
    if (is_mat(start)) return read_mat(path);
    const std::string extension = lower_case(path.extension().string());
    const bool binary = extension == ".mat" || extension == ".wav" || extension == ".flac" || extension == ".npy";
    require(!binary || start.size() == 128 || start.find_first_of("\r\n") != std::string::npos,
            "the file is empty or truncated: it has only ", start.size(), " bytes");
    require(!binary || start.find('\0') == std::string::npos, "it does not start as a ", extension, " file should");
    return parse_text(read_file(path), options);
  });
}

/// The channels of a file that the options choose, with finite samples.
inline Recording read_recording(const std::filesystem::path& path, const ReadOptions& options = {}) {
  const Recording whole = read_all_channels(path, options);
  Recording chosen = within(path.string(), [&] { return choose_channels(whole, options.channel, options.rate); });
  chosen.file = whole.checksum();
  return chosen;
}

/// Writes one signal atomically, as .wav, .npy, .mat, .csv or .txt. Only WAV and text keep the rate.
inline void write_recording(const std::filesystem::path& path, std::span<const double> samples,
                            std::optional<double> rate) {
  within(path.string(), [&] {
    const std::string extension = lower_case(path.extension().string());
    if (extension == ".wav") return write_wav(path, samples, rate);
    if (extension == ".mat") return write_mat(path, samples);
    require(extension == ".npy" || extension == ".csv" || extension == ".txt",
            "its name must end in .wav, .npy, .mat, .csv or .txt");
    PendingFile(path).commit(extension == ".npy" ? format_npy(samples) : format_text(samples, rate));
  });
}

}  // namespace rkhsnet
