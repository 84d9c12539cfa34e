#include <iomanip>
#include <rkhsnet/io/text.hpp>

#include "support/remedy.hpp"

namespace rkhsnet::test {
namespace {

/// A first column that rises in even steps, beside a signal.
Recording ramp_table(const std::string& heading, double step, int decimals, double start = 5,
                     const ReadOptions& options = {}) {
  std::string text = heading;
  for (int i = 0; i < 3000; ++i)
    text += concat(std::fixed, std::setprecision(decimals), start + i * step, ',', std::sin(i), '\n');
  return parse_text(text, options);
}

std::optional<double> rate_of(const Recording& recording) {
  CHECK(recording.channels.size() == 1);
  CHECK(recording.channels[0].number == 2);
  return recording.rate;
}

TEST_CASE("a time column gives the rate, and is no signal") {
  CHECK(rate_of(ramp_table("time,a\n", 1.0 / 12000, 6)) == 12000);
  CHECK(rate_of(ramp_table("", 1.0 / 25600, 9)) == 25600);
  CHECK(rate_of(ramp_table("Time (ms),a\n", 1.0 / 12, 4)) == 12000);
  CHECK(rate_of(ramp_table("t,a\nus,g\n", 50, 3)) == 20000);
  CHECK(rate_of(ramp_table("TimeMs,a\n", 0.25, 2)) == 4000);
  CHECK(rate_of(ramp_table("Time (min),a\n", 1.0 / 60000, 9)) == 1000);
  CHECK(rate_of(ramp_table("Source,CH1\nSecond,Volt\n", 0.5, 1)) == 2);
  CHECK(rate_of(ramp_table("Zaman [ms],a\n", 0.5, 1)) == 2000);
  CHECK(rate_of(ramp_table("time,a\n", 0.02, 2, 1.7e9)) == 50);
  CHECK(rate_of(ramp_table("time,a\n", 5e6, 0, 1.7e18)) == 200);
  CHECK(ramp_table("time,a\n", 10, 0, 1.7e12).time->text() == "2023-11-14 22:13:20");
  const Recording gap = parse_text("time,a\n0.000,5.5\n0.001,3\n0.002,4\n0.100,1\n0.101,7\n");
  CHECK(gap.rate == 1000);
  CHECK(contains(gap.remarks.at(0).text, "uneven"));
  CHECK_FALSE(rate_of(ramp_table("n,a\n", 1, 3)));
  CHECK(choose_channels(parse_text("1\n2\n3\n4\n")).length() == 4);  // A lone ramp is the signal.
  std::string restarted = "time_ms,a\n";
  for (int i = 0; i < 60; ++i) restarted += concat(i % 20 * 2, ',', std::sin(i), '\n');
  CHECK(rate_of(parse_text(restarted)) == 500);
}

TEST_CASE("a unit that is not known gives no rate, and the user can state it") {
  for (const char* heading :
       {"Time (ticks),a\n", "time,a\njiffies,g\n", "Time (?s),a\n", "Time (10 ms),a\n", "time_cs,a\n"}) {
    CAPTURE(heading);
    CHECK_FALSE(rate_of(ramp_table(heading, 0.005, 3)));
    CHECK(ramp_table(heading, 0.005, 3).remarks.at(0).remedy == Remedy::time_unit);
    CHECK(rate_of(ramp_table(heading, 0.005, 3, 0, {.time_unit = TimeUnit::ms})) == 200000);
  }
  const Recording unitless = ramp_table("time,x\n", 0.5, 1);
  CHECK_FALSE(unitless.rate);
  CHECK(choose_channels(unitless, "", 2000).rate == 2000);
  CHECK(choose_channels(unitless, "", 2000).remarks.empty());
  CHECK(choose_channels(ramp_table("time,x\n", 0.005, 3), "", 200000).rate == 200000);
  CHECK(contains(choose_channels(ramp_table("time,x\n", 0.005, 3), "", 300).remarks.at(0).text, "suggest 200 Hz"));
  CHECK_ERROR(choose_channels(ramp_table("time_s,x\n", 0.005, 3), "", 300), "200 Hz, but 300 Hz was stated");
}

TEST_CASE("a rising signal stays a signal, unless the user says that it is time") {
  for (const char* heading : {"rpm,a\n", "T (°C),a\n", "speed (mm/s),a\n", "position,a\n"}) {
    CAPTURE(heading);
    CHECK(ramp_table(heading, 0.001, 3).channels.size() == 2);
    CHECK(ramp_table(heading, 0.001, 3).remarks.at(0).remedy == Remedy::time_column);
    CHECK(rate_of(ramp_table(heading, 0.001, 3, 0, {.time_column = "1", .time_unit = TimeUnit::s})) == 1000);
  }
  CHECK(ramp_table("rpm,a\n", 1, 0, 600).channels.size() == 2);
  CHECK(ramp_table("time,a\n", 0.001, 3, 0, {.time_column = "none"}).channels.size() == 2);
  CHECK_ERROR(ramp_table("time,a\n", 0.001, 3, 0, {.time_column = "clock"}), "no column of times \"clock\"");
  CHECK_FALSE(parse_text("a,T\n0.5,20.1\n-2,20.2\n1,20.3\n").rate);
}

TEST_CASE("a heading or times of day give the rate") {
  CHECK(contains(parse_text("fs = 500\ntime,x\n0,3\n0.001,1\n0.002,2\n").remarks.at(0).text, "neither is used"));
  for (const std::string title : {"Sample rate: 25.6 kHz", "# fs = 25600", "Sample rate: 25.600 Hz",
                                  "Sampling rate 25.6 kS/s", "Sampling Frequency (Hz),25600", "SampleRate,25600,Hz",
                                  "Delta_X,3.906250E-5", "Sampling interval: 39.0625 us", "range=2g,fs=25600"}) {
    CAPTURE(title);
    CHECK(parse_text(title + "\nx,y\n0.5,1\n-2,3\n").rate == 25600);
  }
  for (const std::string title : {"Sample rate: 25,600", "Sample rate: 256 per cycle", "Samples: 25600",
                                  "Delta_X,0.000039", "Delta_X,0.000020", "dt,0.125", "Delta_X,1.000E-3,1.000E-4"}) {
    CAPTURE(title);
    CHECK_FALSE(parse_text(title + "\nx,y\n0.5,1\n-2,3\n").rate);
  }
  for (const int decimals : {6, 3, 0}) {
    std::string text = "stamp,x\n";
    for (int i = 0; i < 9000; ++i) {  // 4.5 s at 2 kHz, over midnight.
      const double seconds = std::floor((57.7 + i / 2000.0) * std::pow(10, decimals) + 1e-4) / std::pow(10, decimals);
      text += concat(seconds < 60 ? "2024-03-01T23:59:" : "2024-03-02T00:00:0", std::fixed, std::setprecision(decimals),
                     std::fmod(seconds, 60), "Z,", i % 7, '\n');
    }
    CHECK(parse_text(text).rate == 2000);
  }
}

}  // namespace
}  // namespace rkhsnet::test
