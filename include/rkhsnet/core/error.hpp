#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "rkhsnet/core/text.hpp"

namespace rkhsnet {

/// All that the library throws on bad input or settings. The message is fit to show to a user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// Puts "`where`: " before the message.
  void locate(std::string_view where) { runtime_error::operator=(runtime_error(concat(where, ": ", what()))); }
};

template <class... Parts>
[[noreturn]] void fail(const Parts&... message) {
  throw Error(concat(message...));
}

/// The message is built only on failure, so a check that passes allocates nothing.
template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) [[unlikely]] {
    fail(message...);
  }
}

/// Runs `work`, and puts "`where`: " before the message of any Error from it.
template <class Work>
decltype(auto) within(std::string_view where, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (Error& error) {
    error.locate(where);
    throw;
  }
}

}  // namespace rkhsnet
