#include <rkhsnet/io/channel_choice.hpp>
#include <rkhsnet/io/text.hpp>

#include "support/checks.hpp"
#include "support/remedy.hpp"

namespace rkhsnet::test {
namespace {

using Samples = std::vector<double>;

TEST_CASE("a table gives the same samples however it was saved") {
  for (const std::string text : {
           "x,y\n0.5,-1.25\n-0.125,2\n3,0.001\n",
           "\xEF\xBB\xBFx,y\r\n0.5,-1.25\r\n-0.125,2\r\n3,0.001",
           "x,y\r0.5,-1.25\r-0.125,2\r3,1e-3\r",
           "x;y\n0,5;-1,25\n-0,125;2\n3;1,0E-3\n",
           "x\ty\n0,5\t-1,25\n-0,125\t2\n3\t0,001\n",
           "  x    y\n  0.5 -1.25\n -0.125  2  \n  +3  .001\n",
           "\"x\",\"y\"\n\"0,5\",\"-1,25\"\n\"-0,125\",\"2\"\n\"3\",\"0,001\"\n",
           "x, y,\n0.5, -1.25,\n\n-0.125, 2,\n,,\n3, 0.001,\n\n\n",
           "Rig 4, run 2\nRate,12000\n\nx,y\ng,m/s^2\n0.5,-1.25\n-0.125,2\n3,0.001\n",
           "sep=;\n# x;y\n0.5;−1.25\n-0.125;2\n3;0.001\n",
           ",x,y\n0,0.5,-1.25\n1,-0.125,2\n2,3,0.001\n",
           "when,x,y,note\n1/2/24 10:00,0.5,-1.25,start\n1/2/24 10:01,-0.125,2\n1/2/24 10:02,3,0.001,\n",
       }) {
    CAPTURE(text);
    const Recording recording = parse_text(text);
    REQUIRE(recording.channels.size() == 2);
    CHECK(recording.channels[0].name == "x");
    CHECK(recording.channels[1].name == "y");
    CHECK(recording.channels[0].samples == Samples{0.5, -0.125, 3});
    CHECK(recording.channels[1].samples == Samples{-1.25, 2, 0.001});
    CHECK_FALSE(recording.rate);
  }
}

TEST_CASE("a lone comma is a decimal mark or a separator, and never a guess") {
  const auto only = [](const char* text) { return choose_channels(parse_text(text)).channels[0].samples; };
  CHECK(only("0,5\n-0,25\n1,5\n") == Samples{0.5, -0.25, 1.5});
  CHECK(only("7,5\n1,05\n") == Samples{7.5, 1.05});
  CHECK(only("accel\n7,5\n1,25\n") == Samples{7.5, 1.25});
  CHECK(only("X_Value\ta\n\t7,5\n\t1,25\n") == Samples{7.5, 1.25});
  CHECK(only("0,51\n1,20\n2,33\n") == Samples{51, 20, 33});
  CHECK(parse_text("a,b\n7,5\n1,25\n").channels.size() == 2);
  CHECK(parse_text("7,5\n1,-25\n").channels.size() == 2);
  CHECK_REMEDY(within("a file", [] { return parse_text("7,5\n1,25\n"); }), decimal);
  CHECK_ERROR(parse_text("a\tb\n1,250\t1\n987\t2\n"), "seems to separate thousands");
  CHECK_ERROR(parse_text("a;b\n1,250;1\n0.5;2\n"), "line 3, column 1");
}

TEST_CASE("a bad cell is reported with its line and column, and no sample is dropped") {
  CHECK_ERROR(parse_text("x,y\n1.5,2\n,3\n4.5,5\n6.5,7\n"), "line 3, column 1: the sample is missing");
  CHECK_ERROR(parse_text("x,y\n1.5,2\n4.5,5\n6.5\n"), "line 4, column 2: the sample is missing");
  CHECK_ERROR(parse_text("x,y\r\n\r\n1.5,2\r\n4.5,NaN\r\n6.5,7\r\n"),
              "line 4, column 2: \"NaN\" is not a finite number");
  CHECK_ERROR(parse_text("x,y\n1.5,oops\n4.5,1\n6.5,7\n"), "line 2, column 2");
  CHECK_ERROR(parse_text("x,y\noops,1.5\n4.5,1\n6.5,7\n"), "line 2, column 1");
  CHECK_ERROR(parse_text("x\n#N/A\n4.5\n6.5\n"), "line 2, column 1");
  CHECK_ERROR(parse_text("-inf\n4.5\n6.5\n"), "line 1, column 1");
  CHECK_ERROR(parse_text("1e999\n4.5\n6.5\n"), "line 1, column 1");
  CHECK_ERROR(parse_text("1.5\n4.5\nx\n6.5\n"), "line 3, column 1");
  CHECK_ERROR(parse_text("1.5,2,3\n4.5,1\n6.5,7\n"), "line 1, column 3");
}

TEST_CASE("a signal may be saved as one row, and empty rows in a single column are pointed out") {
  Random random(1);
  const Samples samples = normal_values(40, random);
  CHECK(relative_error(choose_channels(parse_text(join(samples, ","))).channels[0].samples, samples) < 1e-5);
  CHECK(parse_text("4.5\n\n\n\n1.5\n2.5\n").remarks.size() == 1);
  CHECK(parse_text("4.5\r\r\n1.5\r\r\n2.5\r\r\n").remarks.empty());
}

TEST_CASE("seeded tables in seeded dialects give their samples exactly") {
  Random random(1);
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[random.below(std::ssize(choices))]);
  };
  for (int round = 0; round < 500; ++round) {
    const std::string gap = pick({",", ", ", ";", "\t", "  "});
    const std::string quote = pick({"", "", "\""});
    const bool decimal_comma = (gap[0] != ',' || !quote.empty()) && random.below(2) == 0;
    const std::string end = pick({"", "", gap.c_str()}) + pick({"\n", "\r\n", "\r", "\n\n"});
    const bool named = random.below(2) == 0;
    std::vector<Samples> columns(to_size(1 + random.below(4)));
    for (Samples& column : columns) column = normal_values(40, random);
    std::string text =
        pick({"", "\xEF\xBB\xBF"}) + (named ? pick({"", "Pump 7, drive end\nOperator;night shift\n\n"}) : "");
    for (Index row = named ? -1 : 0; row < 40; ++row) {
      for (std::size_t c = 0; c < columns.size(); ++c) {
        std::string cell = row < 0 ? concat("a", c) : "";
        if (row >= 0) detail::append_number(columns[c][to_size(row)], cell);
        if (decimal_comma) std::ranges::replace(cell, '.', ',');
        text += concat(quote, cell, quote, c + 1 < columns.size() ? gap : end);
      }
    }
    CAPTURE(text);
    const Recording recording = parse_text(text);
    REQUIRE(recording.channels.size() == columns.size());
    for (std::size_t c = 0; c < columns.size(); ++c) {
      CHECK(recording.channels[c].samples == columns[c]);
      CHECK(recording.channels[c].name == (named ? concat('a', c) : concat(c + 1)));
    }
  }
}

TEST_CASE("a stated decimal mark settles what a file leaves open") {
  const auto first = [](const char* text, Decimal decimal) {
    return parse_text(text, {.decimal = decimal}).channels[0].samples;
  };
  CHECK(first("a\tb\n1,250\t1\n987\t2\n", Decimal::point) == Samples{1250, 987});
  CHECK(first("a\tb\n1,250\t1\n987\t2\n", Decimal::comma) == Samples{1.25, 987});
  CHECK(first("a;b\n1.250,5;1\n-7,25;2\n", Decimal::automatic) == Samples{1250.5, -7.25});
  CHECK(first("a\tb\n12,250.5\t1\n-7.25\t2\n", Decimal::automatic) == Samples{12250.5, -7.25});
  CHECK_ERROR(first("a;b\n1,25;1\n3;2\n", Decimal::point), "line 2, column 1");
}

TEST_CASE("a gap spoils only its own column, and text or a short row spoils all") {
  const auto chosen = [](const char* text) { return choose_channels(parse_text(text, {.channel = "x"}), "x"); };
  for (const char* text :
       {"x,y\n1.5,2\n0.5,NaN\n4,1\n", "x,y\n1.5,2\n0.5,\n4,1\n", "x,y,rpm\n1.5,2,900\n0.5,3,\n4,1,\n"})
    CHECK(chosen(text).channels[0].samples == Samples{1.5, 0.5, 4});
  CHECK(contains(chosen("x,y\n1.5,2\n0.5,\n4,1\n").remarks.at(0).text, "line 3, column 2"));
  CHECK_ERROR(chosen("x,y\n1.5,2\n,3\n4,1\n"), "line 3, column 1");
  CHECK_ERROR(chosen("x,y\n1.5,2\n4,1\n0.5\n"), "line 4, column 2");
  CHECK_ERROR(chosen("y,x\n1.5,2\n4,1\nsum,3\n"), "line 4, column 1");
  CHECK_ERROR(chosen("x,y\n1.5,2\n0,5,3\n4,1\n"), "line 3, column 3");
  CHECK_ERROR(chosen("day,x\n1/2/24,2.5\n1/2/24,1\nsum,3.5\n"), "line 4, column 1");
}

TEST_CASE("a first sample is not lost as a heading, and times are not taken for the signal") {
  CHECK_ERROR(parse_text("x\n０．１６\n0.2\n0.1\n"), "line 2, column 1");
  CHECK_ERROR(parse_text("x\n\"\"\n0.2\n0.1\n"), "line 2, column 1: the sample is missing");
  CHECK_ERROR(parse_text("x\n0.2\n\"\"\n0.1\n"), "line 3, column 1: the sample is missing");
  CHECK_ERROR(parse_text("x,y\n0.2-,1.5\n0.3,2\n0.1-,1\n"), "line 2, column 1");
  CHECK_ERROR(parse_text("0.16g\n0.2\n0.1\n"), "line 1, column 1");
  CHECK(contains(parse_text("about 0.16\n0.2\n0.1\n").remarks.at(0).text, "taken for a heading"));
  CHECK_ERROR(parse_text("time,x,heat\n0.0,0.3 g,40\n0.1,0.2 g,41\n0.2,0.5 g,40\n"),
              "line 2, column 2: \"0.3 g\" is not a plain number");
  CHECK_ERROR(parse_text("time,x\n0.0,over\n0.1,over\n0.2,over\n"), "only count time");
  CHECK(contains(parse_text("x,y\n,0.3\n,0.2\n").remarks.at(0).text, "column x has no samples"));
  CHECK_ERROR(parse_text("Frequency (Hz),x\n0,3\n0.5,1\n1,2\n"), "is a spectrum");
  std::string interleaved = "time,axis,value\n";
  for (int i = 0; i < 60; ++i) interleaved += concat(i / 3, ',', "xyz"[i % 3], ',', std::sin(i), '\n');
  CHECK_ERROR(parse_text(interleaved), "several sensors");
  std::string backwards = "time,x\n";
  for (int i = 20; i > 0; --i) backwards += concat(0.5 * i, ',', std::sin(i), '\n');
  CHECK_ERROR(parse_text(backwards), "run backwards");
}

TEST_CASE("data is not taken for a title, nor a title for data") {
  CHECK(parse_text("event,a\nstart,5\nstart,3\n,4\n,1\n,7\n", {.channel = "a"}).length() == 5);
  CHECK_ERROR(parse_text("run,5\nrun,3\nrun,4,1\nrun,1,9\nrun,7,2\n"), "line 1, column 3");
  CHECK(parse_text("0,1,2\n0.5,0.1,0.2\n-0.3,0.4,0.1\n").length() == 2);
  CHECK(choose_channels(parse_text(",0\n0,0.5\n1,0.1\n2,0.3\n")).channels[0].samples == Samples{0.5, 0.1, 0.3});
  CHECK(parse_text("Device,ACME\nH,V\n0.5,1\n-2,3\n").names() == std::vector<std::string>{"H", "V"});
  CHECK(contains(parse_text("a,b\n0.5,1\n,\n-2,3\n,\n").remarks.at(0).text, "skipped: 1"));
  CHECK(parse_text("x;y\nm/s²;m/s2\n0.5;1\n-2;3\n").names() == std::vector<std::string>{"x", "y"});
  CHECK(parse_text("Time (ms) Accel (g)\n0 3\n0.5 1\n1 2\n").rate == 2000);
  CHECK(parse_text("0,1\n0.001,0.98\n0.002,0.93\n").length() == 3);
  CHECK(parse_text("0\n9.82\n9.87\n9.75\n9.79\n").length() == 4);
  CHECK(parse_text("0\n0.82\n-0.87\n0.75\n-0.79\n").length() == 5);
}

TEST_CASE("names stay in step with their columns, and units do not replace them") {
  for (const std::string heading :
       {"time,a,b\nsec,degC,Nm\n", "#time,a,b,note\n", "Columns:,time,a,b\n", "time,a,b\n# started\n",
        "time,a,b\n-,-,-\n", "\"TOA5\",\"CR6\"\ntime,a,b\nTS,g,g\n,Smp,Smp\n", "Clock,Pump,Pump\ntime,a,b\n"}) {
    CAPTURE(heading);
    CHECK(join(parse_text(heading + "0,0.5,1\n0.001,-2,3\n0.002,4,1\n").names()) == "a, b");
  }
}

TEST_CASE("the headings of R, pandas and oscilloscopes name the right columns") {
  const auto names = [](const std::string& text) { return join(parse_text(text).names()); };
  CHECK(names("\"time\" \"x\"\n\"1\" 0.001 5\n\"2\" 0.002 3\n\"3\" 0.003 4\n") == "x");
  CHECK(names(",x\n7,0.5\n2,0.1\n4,0.3\n") == "x");
  CHECK(names("x-axis,1,2\nsecond,Volt,Volt\n0,0.5,1\n0.001,-2,3\n0.002,4,1\n") == "1, 2");
  CHECK(names("No.,ms,CH1,CH2\nNo.,ms,V,V\n1,0,+  0.5,-  1\n2,2,-  2.5,+  3\n3,4,+  4,+  1\n") == "CH1, CH2");
  CHECK(parse_text("Horizontal Units,ms\nTIME,CH1\n0,3\n0.01,1\n0.02,2\n").rate == 100000);
  CHECK(parse_text("CH1V,t0 =-1e-02, tInc = 2.000000e-05,\n0.5,,\n0.25,,\n").rate == 50000);
  CHECK(parse_text("a,b\n15:02.1,3\n15:02.2,1\n15:02.3,2\n").rate == 10);
  std::string windows = ",rpm,0,1,2,3,4,5,6,7,label\n";
  for (const char* start : {"5,900", "2,1200"}) windows += concat(start, ",0.5,1,2,3,4,5,6,7.5,1.000e+00\n");
  const Recording rows = parse_text(windows, {.label_column = "label"});
  CHECK(rows.channels.at(0).window == 8);
  CHECK(rows.channels[0].samples.at(8) == 0.5);
  CHECK(join(rows.labels) == "1, 1");
}

TEST_CASE("rows of several sensors are refused, by number or in blocks") {
  std::string numbered = "time,sensor,x\n";
  std::string blocks = numbered;
  for (int i = 0; i < 200; ++i) {
    numbered += concat(i / 2, ',', 1 + i % 2, ',', std::sin(i), '\n');
    blocks += concat(i % 100, i < 100 ? ",A," : ",B,", std::sin(i), '\n');
  }
  for (const std::string& text : {numbered, blocks}) CHECK_ERROR(parse_text(text, {.channel = "x"}), "several sensors");
}

TEST_CASE("what follows the table is left out with a note, and what precedes it can be skipped") {
  for (const char* end : {"6.5", "6.5,", "6.5,-", "End of log\n"}) {
    const Recording recording = parse_text(concat("x,y\n1.5,2\n4.5,5\n", end));
    CHECK(recording.length() == 2);
    CHECK(contains(recording.remarks.at(0).text, " 4"));
  }
  CHECK_ERROR(parse_text("x,y\n1.5,2\nrestart\n4.5,5\n"), "line 3");
  const char* text = "3,1024\nx,y\n1.5,2\n4.5,5\n";
  CHECK_REMEDY(parse_text(text), skip_rows);
  CHECK(join(parse_text(text, {.skip_rows = 1}).names()) == "x, y");
  CHECK(parse_text("1.5:2\n4.5:5\n", {.separator = ":"}).channels.at(1).samples == Samples{2, 5});
  CHECK_REMEDY(parse_text("10:15:02.100 -> 512,300\n10:15:02.110 -> 498,311\n"), decimal);
}

TEST_CASE("a list chooses several channels, in its order") {
  const Recording recording{{{"x", {1, 2}, 1}, {"y, top", {3, 4}, 2}, {"short", {5}, 3}}};
  CHECK(choose_channels(recording, "2, x").names() == std::vector<std::string>{"y, top", "x"});
  CHECK(choose_channels(recording, "x+y, top").names() == std::vector<std::string>{"x", "y, top"});
  CHECK_ERROR(choose_channels(recording, "x,1"), "chosen twice");
  CHECK_ERROR(choose_channels(recording, "x,"), "no channel \"\"");
  CHECK_ERROR(choose_channels(recording, "x,short"), "x has 2 samples, but short has 1");
}

TEST_CASE("what is no table says so") {
  CHECK_ERROR(parse_text(" \n"), "empty");
  CHECK_ERROR(parse_text("x,y\n"), "no table of numbers");
  CHECK_ERROR(parse_text("<!DOCTYPE html><p>404</p>\n404\n"), "web page");
  CHECK_ERROR(parse_text(std::string("\xFF\xFE"
                                     "1\0\n\0",
                                     6)),
              "UTF-16");
}

TEST_CASE("written text reads back exactly") {
  Random random(1);
  const Samples samples = normal_values(100, random);
  for (const std::optional<double> rate : {std::optional(44100.0), std::optional(1.0), std::optional<double>()}) {
    const Recording recording = choose_channels(parse_text(format_text({{{"signal", samples}}, rate})));
    CHECK(recording.channels[0].samples == samples);
    CHECK(recording.rate == rate);
  }
}

TEST_CASE("a channel is chosen by name, number or pattern, and never by default among several") {
  const Recording recording{{{"X1_DE_time", {1, 2}, 1}, {"X1_FE_time", {3, NAN}, 2}, {"1", {5, 6}, 3}}, 100};
  CHECK(choose_channels(recording, "*_DE_t?me").channels[0].number == 1);
  CHECK(choose_channels(recording, "1").channels[0].number == 3);
  CHECK(choose_channels(recording, "3").channels[0].number == 3);
  CHECK_ERROR(choose_channels(recording), "X1_DE_time, X1_FE_time, 1");
  CHECK_ERROR(choose_channels(recording, "*time"), "matches 2 signals");
  CHECK_ERROR(choose_channels(recording, "DE"), "no channel \"DE\"");
  CHECK_ERROR(choose_channels(recording, "2"), "sample 1 (from 0) of channel X1_FE_time");
  CHECK_ERROR(choose_channels(recording, "1", 200), "100 Hz, but 200 Hz was stated");
}

}  // namespace
}  // namespace rkhsnet::test
