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
  [[gnu::cold, gnu::noinline]] void locate(std::string_view where) {
    runtime_error::operator=(runtime_error(concat(where, ": ", what())));
  }
};

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_error(std::initializer_list<Printable> message) {
  throw Error(Printable::print(message));
}

}  // namespace detail

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... message) {
  detail::throw_error({detail::Printable(message)...});
}

/// The message is built only on failure, so a check that passes allocates nothing.
template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) fail(message...);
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
