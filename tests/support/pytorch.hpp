#pragma once

#include <map>
#include <rkhsnet/nn/sequential.hpp>
#include <sstream>

#include "checks.hpp"
#include "files.hpp"

namespace rkhsnet::test {

/// The arrays of one file from fixtures/make_pytorch.py.
class PytorchCase {
 public:
  explicit PytorchCase(const std::string& name) {
    std::istringstream lines(read_file(fixture("pytorch/" + name + ".txt")));
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      std::string key;
      words >> key;
      arrays_[key].assign(std::istream_iterator<double>(words), {});
    }
  }

  const std::vector<double>& operator[](const std::string& key) const { return arrays_.at(key); }

  template <Real T>
  [[nodiscard]] Tensor<T> tensor(const std::string& key, Shape shape) const {
    return {std::ssize((*this)[key]) / shape.size(), shape, converted<T>((*this)[key])};
  }

  template <Real T>
  void load_start(Parameters<T>& parameters) const {
    for (const ParameterId id : parameters.ids())
      parameters.set(id, converted<T>((*this)["start." + parameters[id].name]));
  }

  template <Real T>
  void check_end(const Parameters<T>& parameters, double bound) const {
    for (const ParameterId id : parameters.ids()) {
      CAPTURE(parameters[id].name);
      CHECK(relative_error(parameters.values(id), (*this)["end." + parameters[id].name]) < bound);
    }
  }

 private:
  std::map<std::string, std::vector<double>> arrays_;
};

}  // namespace rkhsnet::test
