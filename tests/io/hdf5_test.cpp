#include <rkhsnet/io/recording_file.hpp>

#include "support/files.hpp"
#include "support/remedy.hpp"

namespace rkhsnet::test {
namespace {

using detail::Hdf5Id;

/// Its values are 0, 1, 4, 9 and so on, modulo 101, unless `value` is given. Returns the data set's handle.
hid_t write_array(hid_t file, const char* path, const std::vector<hsize_t>& shape, std::optional<double> value = {}) {
  const Hdf5Id links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(*links, 1);
  const Hdf5Id space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  std::vector<double> values(to_size(H5Sget_simple_extent_npoints(*space)));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = value.value_or(static_cast<double>(i * i % 101));
  const hid_t data = H5Dcreate2(file, path, H5T_STD_I32BE, *space, *links, H5P_DEFAULT, H5P_DEFAULT);
  REQUIRE(H5Dwrite(data, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) >= 0);
  return data;
}

TEST_CASE("each signal of an HDF5 file takes the nearest rate, and other files stay shut") {
  const Scratch scratch;
  const auto create = [&](const char* name) {
    return H5Fcreate((scratch / name).c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  };
  H5Dclose(write_array(*Hdf5Id(create("other.h5")), "private", {20}));
  {
    const Hdf5Id file(create("run.h5"));
    H5Dclose(write_array(*file, "fast/accel", {2, 600}));
    H5Dclose(write_array(*file, "fast/fs", {1}, 25600));
    H5Dclose(write_array(*file, "faster/sound", {900}));
    H5Dclose(write_array(*file, "slow/force", {300}));
    H5Dclose(write_array(*file, "slow/sample_rate", {}, 400));
    H5Dclose(write_array(*file, "windows", {5, 20, 3}));
    H5Lcreate_external((scratch / "other.h5").c_str(), "private", *file, "link", H5P_DEFAULT, H5P_DEFAULT);
  }
  const Recording all = read_all_channels(scratch / "run.h5");
  CHECK(join(all.names()) == "fast/accel:1, fast/accel:2, faster/sound, slow/force");
  CHECK(all.channels[1].samples.at(1) == 601 * 601 % 101);
  CHECK(contains(all.layout.left_out.at(0), "windows"));
  CHECK_FALSE(all.rate);
  CHECK(choose_channels(all, "*accel:1").rate == 25600);
  CHECK(choose_channels(all, "slow/force").rate == 400);
  CHECK_FALSE(choose_channels(all, "faster/sound").rate);
  const Channel windows =
      read_recording(scratch / "run.h5", {.channel = "windows:2", .window_per_row = true}).channels[0];
  CHECK(windows.window == 20);
  CHECK(windows.samples.at(21) == 64 * 64 % 101);
  const std::string bytes = read_file(scratch / "run.h5");
  CHECK_ERROR(read_all_channels(scratch.write("cut.h5", bytes.substr(0, bytes.size() - 9))), "truncated");
}

TEST_CASE("times in HDF5 have the unit of their attribute, and are for their own group") {
  const Scratch scratch;
  {
    const Hdf5Id file(H5Fcreate((scratch / "run").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const auto describe = [](hid_t object, const char* name, const char* text) {
      const Hdf5Id type(H5Tcopy(H5T_C_S1));
      H5Tset_size(*type, H5T_VARIABLE);
      H5Awrite(*Hdf5Id(H5Acreate2(object, name, *type, *Hdf5Id(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT)),
               *type, &text);
    };
    std::vector<double> times(50);
    std::iota(times.begin(), times.end(), 0);
    const Hdf5Id time(write_array(*file, "heat/time", {50}));
    H5Dwrite(*time, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, times.data());
    describe(*time, "units", "ms");
    H5Dclose(write_array(*file, "heat/oil", {50}));
    H5Dclose(write_array(*file, "other/x", {50}));
    describe(*Hdf5Id(write_array(*file, "vibration/x", {50})), "sample_rate", "25.6 kHz");
  }
  const Recording all = read_all_channels(scratch / "run");
  CHECK(choose_channels(all, "heat/oil").rate == 1000);
  CHECK(choose_channels(all, "vibration/x").rate == 25600);
  CHECK_FALSE(choose_channels(all, "other/x").rate);
}

TEST_CASE("the fields of an HDF5 table are channels, and its times give the rate") {
  const Scratch scratch;
  {
    std::vector<std::array<double, 2>> rows(50);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = {static_cast<double>(i) / 4, std::sin(i)};
    const Hdf5Id file(H5Fcreate((scratch / "log").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const Hdf5Id type(H5Tcreate(H5T_COMPOUND, 16));
    H5Tinsert(*type, "time_ms", 0, H5T_NATIVE_DOUBLE);
    H5Tinsert(*type, "x", 8, H5T_NATIVE_DOUBLE);
    const hsize_t count = rows.size();
    const Hdf5Id data(H5Dcreate2(*file, "log", *type, *Hdf5Id(H5Screate_simple(1, &count, nullptr)), H5P_DEFAULT,
                                 H5P_DEFAULT, H5P_DEFAULT));
    H5Dwrite(*data, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows.data());
  }
  const Recording recording = read_recording(scratch / "log");
  CHECK(recording.channels[0].name == "log/x");
  CHECK(recording.channels[0].samples.at(7) == doctest::Approx(std::sin(7)));
  CHECK(recording.rate == 4000);
}

}  // namespace
}  // namespace rkhsnet::test
