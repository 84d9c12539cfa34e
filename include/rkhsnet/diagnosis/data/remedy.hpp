#pragma once

// Messages say what is wrong. Where the user can settle that by stating something, they also say which thing, so that a
// program can name its own option for it.

#include <ostream>
#include <string>
#include <vector>

#include "rkhsnet/core/error.hpp"

namespace rkhsnet {

/// What the user can state or change.
enum class Remedy {
  none,
  channel,
  rate,
  decimal,
  time_column,
  time_unit,
  skip_rows,
  separator,
  encoding,
  window_per_row,
  window_labels,
  sample_format,
  rpm,
  row_rpm,
  orders,
  label,
  group,
  window,
  time_split
};

class RemediableError : public Error {
 public:
  RemediableError(Remedy remedy, const std::string& message) : Error(message), remedy_(remedy) {}

  [[nodiscard]] Remedy remedy() const { return remedy_; }

 private:
  Remedy remedy_;
};

template <class... Parts>
[[noreturn]] void fail(Remedy remedy, const Parts&... message) {
  throw RemediableError(remedy, concat(message...));
}

template <class... Parts>
void require(bool condition, Remedy remedy, const Parts&... message) {
  if (!condition) [[unlikely]] {
    fail(remedy, message...);
  }
}

/// Something about the data that its user should know, but that does not stop the work.
struct Remark {
  std::string text{};
  Remedy remedy = Remedy::none;

  friend bool operator==(const Remark&, const Remark&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Remark& remark) { return out << remark.text; }
};

using Remarks = std::vector<Remark>;

}  // namespace rkhsnet
