#pragma once

// What the two papers' programs share: their arguments, and their output.

#include <filesystem>

#include <iostream>
#include <rkhsnet/diagnosis/comparison.hpp>
#include <rkhsnet/io/labelled_data.hpp>
#include <rkhsnet/report/figures.hpp>
#include <rkhsnet/report/wording.hpp>

namespace rkhsnet::papers {

struct Data {
  std::string name;  ///< It starts with "simulated" where the data is.
  std::vector<LabelledRecording> rows;
};

class Study {
 public:
  /// Ends the program after --help or a wrong call.
  Study(std::string name, int argc, char** argv) : name_(std::move(name)) {
    const std::vector<std::string> words(argv + 1, argv + argc);
    for (auto word = words.begin(); word != words.end(); ++word) {
      if (*word == "--quick") {
        quick_ = true;
      } else if (*word == "-o" && word + 1 != words.end()) {
        output_ = *++word;
      } else if (data_.empty() && !word->starts_with('-')) {
        require(std::filesystem::is_directory(*word), *word, " is not a folder");
        data_ = *word;
      } else {
        const bool help = *word == "--help" || *word == "-h";
        if (!help) std::cerr << name_ << ": unexpected argument " << *word << '\n';
        (help ? std::cout : std::cerr) << "Usage: " << name_ << " [DATA_FOLDER] [-o FOLDER] [--quick]" << std::endl;
        std::exit(help ? 0 : 2);
      }
    }
    if (quick_) name_ += "-quick";  // So that it replaces no real result.
    std::error_code error;
    std::filesystem::create_directories(output_, error);
    require(!error, output_.string(), ": cannot make this folder: ", error.message());
    if (quick_) say("**A quick run: it shows that the program works, and its figures mean nothing.**\n");
  }

  /// Few runs and few epochs.
  [[nodiscard]] bool quick() const { return quick_; }

  /// The recordings of a manifest in the data folder. None if it is not there.
  std::vector<LabelledRecording> load(const std::string& manifest) {
    if (!data_.empty() && std::filesystem::exists(data_ / manifest))
      return load_recordings(read_manifest(data_ / manifest));
    say(concat("There is no ", manifest, " in the data folder, so no result below comes from it.\n"));
    return {};
  }

  /// Prints a line, and keeps it for the Markdown file.
  void say(const std::string& line) {
    std::cout << line << std::endl;
    text_ += line + '\n';
    write_file(output_ / (name_ + ".md"), text_);
  }

  void row(const std::vector<std::string>& cells) { say("| " + join(cells, " | ") + " |"); }

  void header(const std::string& title, const std::vector<std::string>& cells) {
    say("\n### " + title + '\n');
    row(cells);
    say('|' + join(std::vector<std::string>(cells.size(), "---"), "|") + '|');
  }

  void figure(const std::string& name, const Drawing& drawing) const {
    const std::filesystem::path path = output_ / concat(name_, '-', name, ".svg");
    write_file(path, drawing.svg());
    std::cerr << "wrote " << path.string() << '\n';
  }

 private:
  std::string name_;
  std::filesystem::path output_ = "results";
  std::filesystem::path data_;
  bool quick_ = false;
  std::string text_;
};

}  // namespace rkhsnet::papers
