#include <numbers>
#include <rkhsnet/io/channel_choice.hpp>
#include <rkhsnet/io/recording_file.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/npy_file.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("NPY arrays are read in either order, with time along the longer side") {
  using Signal = std::vector<double>;
  const std::string data = "\1\2\3\4\5\xFF";
  const auto second = [&](const char* order, const char* shape) {
    return parse_npy(npy_file("|i1", order, shape, data)).channels.at(1).samples;
  };
  CHECK(second("False", "(3, 2)") == Signal{2, 4, -1});
  CHECK(second("False", "(2, 3)") == Signal{4, 5, -1});
  CHECK(second("True", "(3, 2)") == Signal{4, 5, -1});
  CHECK(second("True", "(2, 3)") == Signal{2, 4, -1});
  CHECK(parse_npy(npy_file(">u2", "False", "(3,)", data)).channels[0].samples == Signal{0x0102, 0x0304, 0x05FF});
  CHECK(parse_npy(npy_file("<i2", "False", "(1, 3)", data)).channels[0].samples == Signal{0x0201, 0x0403, -251});
  CHECK_ERROR(parse_npy(npy_file("|O", "False", "(3,)", data)), "Python objects");
  CHECK_ERROR(parse_npy(npy_file("<c8", "False", "(3,)", data)), "complex");
  CHECK_ERROR(parse_npy(npy_file("|i1", "False", "(2, 2, 2)", data + "ab")), "3 dimensions");
  CHECK_ERROR(parse_npy(npy_file("<f8", "False", "(4294967296, 4294967296)", data)), "truncated");
}

TEST_CASE("each binary format reads back what was written, and is refused when cut anywhere") {
  const Scratch scratch;
  Random random(1);
  const auto samples = converted<double>(normal_values<float>(60, random));
  for (const std::string name : {"x.npy", "x.wav", "x.mat"}) {
    CAPTURE(name);
    write_recording(scratch / name, samples, 8000);
    const Recording recording = choose_channels(read_all_channels(scratch / name));
    CHECK(recording.channels[0].samples == samples);
    CHECK(recording.rate.has_value() == (name == "x.wav"));
    const std::string bytes = read_file(scratch / name);
    CHECK(read_all_channels(scratch.write("renamed.dat", bytes)).length() == 60);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      CAPTURE(size);
      CHECK_ERROR(read_all_channels(scratch.write("cut-" + name, bytes.substr(0, size))), "truncated");
    }
  }
  CHECK_ERROR(write_recording(scratch / "x.wav", samples, {}), "needs a sample rate");
  CHECK_ERROR(write_recording(scratch / "x.mp3", samples, 8000), "must end in");
  CHECK_ERROR(read_all_channels(scratch.write("page.mat", "<html>\n<body>Not found</body></html>")),
              "page.mat: it is a web page");
}

TEST_CASE("integer WAV and FLAC have a full scale of 1, and a cut FLAC file is refused") {
  const Scratch scratch;
  std::vector<short> frames;
  for (int i = 0; i < 20000; ++i) frames.insert(frames.end(), {static_cast<short>(i * i % 9973), -16384});
  for (const int format :
       {SF_FORMAT_WAV | SF_FORMAT_PCM_16, SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, SF_FORMAT_RF64 | SF_FORMAT_PCM_32,
        SF_FORMAT_WAV | SF_FORMAT_PCM_16 | SF_ENDIAN_BIG, SF_FORMAT_FLAC | SF_FORMAT_PCM_16}) {
    CAPTURE(format);
    SF_INFO info{.frames = 0, .samplerate = 22050, .channels = 2, .format = format, .sections = 0, .seekable = 0};
    sf_writef_short(detail::SoundFile(sf_open((scratch / "sound").c_str(), SFM_WRITE, &info)).get(), frames.data(),
                    20000);
    const Recording recording = read_all_channels(scratch / "sound");
    CHECK(recording.rate == 22050);
    CHECK(recording.channels.at(0).samples.at(64) == 0.125);
    CHECK(recording.channels.at(1).samples == std::vector<double>(20000, -0.5));
    const std::string bytes = read_file(scratch / "sound");
    CHECK_ERROR(read_all_channels(scratch.write("cut", bytes.substr(0, bytes.size() * 2 / 3))), "truncated");
  }
}

/// A struct `run` with a signal of int16 in `accel`, and its rate beside it.
void write_struct(const std::filesystem::path& path, mat_ft version, matio_compression compression) {
  std::vector<std::int16_t> samples(500);
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = static_cast<std::int16_t>(i * i % 251);
  double rate = 25600;
  std::array<std::size_t, 2> row{1, samples.size()};
  std::array<std::size_t, 2> one{1, 1};
  std::array<const char*, 3> fields{"Fs", "accel", nullptr};
  const detail::MatFile file(Mat_CreateVer(path.c_str(), nullptr, version));
  const detail::MatVariable run(Mat_VarCreateStruct("run", 2, one.data(), fields.data(), 2));
  Mat_VarSetStructFieldByName(run.get(), "Fs", 0,
                              Mat_VarCreate(nullptr, MAT_C_DOUBLE, MAT_T_DOUBLE, 2, one.data(), &rate, 0));
  Mat_VarSetStructFieldByName(run.get(), "accel", 0,
                              Mat_VarCreate(nullptr, MAT_C_INT16, MAT_T_INT16, 2, row.data(), samples.data(), 0));
  REQUIRE(Mat_VarWrite(file.get(), run.get(), compression) == 0);
}

TEST_CASE("a signal inside a MAT struct is found in every version, and a cut file is refused") {
  const Scratch scratch;
  for (const mat_ft version : {MAT_FT_MAT5, MAT_FT_MAT73}) {
    for (const matio_compression compression : {MAT_COMPRESSION_NONE, MAT_COMPRESSION_ZLIB}) {
      write_struct(scratch / "run.mat", version, compression);
      const Channel channel = choose_channels(read_all_channels(scratch / "run.mat")).channels[0];
      CHECK(read_all_channels(scratch / "run.mat").rate == 25600);
      CHECK(channel.name == "run.accel");
      CHECK(channel.samples.at(499) == 499 * 499 % 251);
      const std::string bytes = read_file(scratch / "run.mat");
      CHECK_ERROR(read_all_channels(scratch.write("cut.mat", bytes.substr(0, bytes.size() - 40))), "truncated");
    }
  }
}

TEST_CASE("a MAT file with a false size or damaged compression is refused") {
  const Scratch scratch;
  write_recording(scratch / "x.mat", std::vector<double>(10, 1), {});
  std::string bytes = read_file(scratch / "x.mat");
  REQUIRE(decode<std::uint32_t>(bytes, 160) == 10);  // The first dimension.
  bytes[163] = 0x70;
  CHECK_ERROR(read_all_channels(scratch.write("x.mat", bytes)), "but holds 80 bytes");

  write_struct(scratch / "run.mat", MAT_FT_MAT5, MAT_COMPRESSION_ZLIB);
  bytes = read_file(scratch / "run.mat");
  bytes[bytes.size() - 60] ^= 1;
  CHECK_ERROR(read_all_channels(scratch.write("run.mat", bytes)), "does not decompress");
}

TEST_CASE("files from MATLAB" * doctest::skip(no_external_data())) {
  std::vector<double> quarter_turns(9);
  for (std::size_t i = 0; i < 9; ++i) quarter_turns[i] = static_cast<double>(i) * std::numbers::pi / 4;
  const auto mat = [](const std::string& name) {
    return read_all_channels(external("formats/mat/test" + name + ".mat"));
  };
  const Scratch scratch;
  for (const std::string name : {"double_4.2c_SOL2", "double_6.1_SOL2", "double_7.4_GLNX86", "hdf5_7.4_GLNX86"}) {
    CAPTURE(name);
    CHECK(relative_error(choose_channels(mat(name)).channels[0].samples, quarter_turns) < 1e-15);
    const std::string bytes = read_file(external("formats/mat/test" + name + ".mat"));
    CHECK_ERROR(read_all_channels(scratch.write("cut.mat", bytes.substr(0, bytes.size() - 9))), "truncated");
  }
  CHECK(mat("cell_7.4_GLNX86").channels.back().name == "testcell{4}");
  CHECK(mat("matrix_7.4_GLNX86").channels.size() == 3);
  CHECK_ERROR(mat("complex_7.4_GLNX86"), "only complex numbers");
  CHECK_ERROR(mat("sparse_7.4_GLNX86"), "only sparse matrices");
  CHECK_ERROR(mat("string_7.4_GLNX86"), "only text");
  CHECK_ERROR(mat("structnest_7.4_GLNX86"), "only single numbers and text");
  CHECK_ERROR(choose_channels(read_all_channels(external("data/cwru48/109.mat"))), "X109_DE_time, X109_FE_time");
  CHECK(choose_channels(read_all_channels(external("data/cwru48/174.mat")), "*_DE_time").length() == 63788);
}

TEST_CASE("files from loggers and sound programs" * doctest::skip(no_external_data())) {
  const auto wav = [](const std::string& name) {
    return read_all_channels(external("formats/wav/test-" + name + ".wav"));
  };
  const Recording plain = wav("44100Hz-le-1ch-4bytes");
  CHECK(plain.length() == 4410);
  CHECK(wav("44100Hz-le-1ch-4bytes-rf64").channels[0].samples == plain.channels[0].samples);
  CHECK(wav("44100Hz-2ch-32bit-float-le").channels.size() == 2);
  CHECK(wav("48000Hz-2ch-64bit-float-le-wavex").rate == 48000);
  CHECK(wav("8000Hz-le-2ch-1byteu").length() == 800);
  CHECK(wav("8000Hz-le-3ch-5S-24bit").channels.at(0).samples.front() == -1);

  const Recording labview = read_all_channels(external("formats/text/labview.lvm"));
  CHECK(labview.length() == 10);
  CHECK(choose_channels(labview, "Response (Trigger)").channels[0].samples.front() == 1.204792);
  CHECK(read_all_channels(external("formats/text/2004.04.18.02.42.55")).length() == 20480);
  CHECK(choose_channels(read_all_channels(external("formats/text/femto-comma.csv")), "5").channels[0].samples.front() ==
        0.552);
  CHECK(choose_channels(read_all_channels(external("formats/text/femto-semicolon.csv")), "6")
            .channels[0]
            .samples.front() == -0.058);
}

}  // namespace
}  // namespace rkhsnet::test
