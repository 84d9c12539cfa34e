#pragma once

#include <array>
#include <string>
#include <string_view>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/io/cells.hpp"

namespace rkhsnet::detail {

/// Throws, with its name and a way to convert it, for a file that starts as a format that is not read.
inline void refuse_other_formats(std::string_view bytes) {
  struct Format {
    std::string_view signature;
    std::string_view text;
  };
  static constexpr auto formats = std::to_array<Format>({
      {"TDSm", "an NI TDMS file; convert it to HDF5 with the Python package npTDMS, or save it as LVM or CSV"},
      {"TDSh", "the index of an NI TDMS file, and holds no samples"},
      {"PAR1", "a Parquet file; convert it with pandas: read_parquet(...).to_csv(..., index=False)"},
      {"ARROW1", "an Arrow or Feather file; convert it with pandas: read_feather(...).to_csv(..., index=False)"},
      {"MDF     ", "an ASAM MDF file; export it to HDF5 or CSV with the Python package asammdf"},
      {"|CF,", "an imc FAMOS file; export it as CSV or MAT"},
      {"MULTI_STREAM_FILE", "a Dewesoft file; export it as CSV or MAT"},
      {"CDF\1", "a NetCDF 3 file; convert it to HDF5 with nccopy -k nc4"},
      {"CDF\2", "a NetCDF 3 file; convert it to HDF5 with nccopy -k nc4"},
      {"SQLite format 3", "an SQLite database; export the table as CSV"},
      {"\x80\4\x95", "a Python pickle; save the array with numpy.save"},
      {"\x80\5\x95", "a Python pickle; save the array with numpy.save"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook or another Office file; save the table as CSV"},
      {"PK\3\4", "a ZIP archive, such as .xlsx or .npz; save the table as CSV, or one array as .npy"},
      {"\x1F\x8B", "compressed with gzip; unpack it, or pipe it in through zcat"},
      {"\xFD"
       "7zXZ",
       "compressed with xz; unpack it, or pipe it in through xzcat"},
      {"7z\xBC\xAF", "a 7-Zip archive; unpack it"},
      {"Rar!", "a RAR archive; unpack it"},
      {"OggS", "Ogg sound; convert it to WAV with ffmpeg"},
      {"ID3\3", "MP3 sound; convert it to WAV with ffmpeg"},
      {"ID3\4", "MP3 sound; convert it to WAV with ffmpeg"},
      {"version https://git-lfs", "a Git LFS pointer; fetch the file itself with git lfs pull"},
  });
  for (const auto& [signature, text] : formats) require(!bytes.starts_with(signature), "it is ", text);

  std::string start = lower_case(bytes.substr(0, 200));
  require(start.find("ftyp") != 4, "it is MP4 or M4A sound; convert it to WAV with ffmpeg");
  std::erase_if(start, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
  // A universal file starts with -1 and the number of a data set, each in six columns. Text follows.
  require(!bytes.starts_with("    -1") ||
              !is_among(start.substr(0, start.find_first_of("b\n", 3)),
                        " -1\n15 -1\n18 -1\n55 -1\n58 -1\n151 -1\n164 -1\n1858 ") ||
              start.find_first_not_of("0123456789-\n") == nowhere,
          "it is a Universal File Format (UFF) file; convert it to CSV or NPY with the Python package pyuff");
  std::erase(start, '\n');
  require(!start.starts_with("<!doctypehtml") && !start.starts_with("<html"),
          "it is a web page, perhaps from a download that failed");
  require(!start.starts_with("<?xml"), "it is XML; export the samples as CSV");
  require(!start.starts_with("{\"") && !start.starts_with("[{\""), "it is JSON; export the samples as CSV");
}

}  // namespace rkhsnet::detail
