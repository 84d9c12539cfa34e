#pragma once

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "rkhsnet/diagnosis/data/remedy.hpp"

namespace rkhsnet::detail {

/// Turns bytes into UTF-8. They may come in pieces that end within a character.
class Decoder {
 public:
  explicit Decoder(const std::string& encoding) : encoding_(encoding) {
    auto* const opened = iconv_open("UTF-8", encoding.c_str());
    require(reinterpret_cast<std::intptr_t>(opened) != -1, "the encoding \"", encoding,
            "\" is not known; `iconv -l` lists those that are");
    converter_.reset(opened);
  }

  std::string operator()(std::string_view bytes) {
    pending_ += bytes;
    std::string text(4 * pending_.size(), '\0');
    char* in = pending_.data();
    char* out = text.data();
    std::size_t left = pending_.size();
    std::size_t room = text.size();
    const bool decoded = iconv(converter_.get(), &in, &left, &out, &room) != SIZE_MAX || errno == EINVAL;
    require(decoded, Remedy::encoding, "it is not ", encoding_, " text");
    pending_.erase(0, pending_.size() - left);
    text.resize(text.size() - room);
    return text;
  }

 private:
  struct Close {
    void operator()(iconv_t converter) const { iconv_close(converter); }
  };

  std::string encoding_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, Close> converter_;
  std::string pending_;
};

}  // namespace rkhsnet::detail
