#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace rkhsnet {

/// One of a layer's options.
struct Setting {
  /// Unset, or a bool, std::int64_t, double or std::string. A std::variant would add half a second to every
  /// compilation.
  class Value {
   public:
    Value() = default;
    // NOLINTBEGIN(google-explicit-constructor): as a variant converts
    Value(bool value) : kind_(Kind::boolean), whole_(value ? 1 : 0) {}
    Value(std::int64_t value) : kind_(Kind::whole), whole_(value) {}
    Value(double value) : kind_(Kind::real), real_(value) {}
    Value(std::string value) : kind_(Kind::text), text_(std::move(value)) {}
    Value(const char* value) : kind_(Kind::text), text_(value) {}
    // NOLINTEND(google-explicit-constructor)

    [[nodiscard]] bool has_value() const { return kind_ != Kind::unset; }

    /// Calls work(the value), unless it is unset.
    template <class Work>
    void visit(const Work& work) const {
      if (kind_ == Kind::boolean) work(whole_ != 0);
      if (kind_ == Kind::whole) work(whole_);
      if (kind_ == Kind::real) work(real_);
      if (kind_ == Kind::text) work(text_);
    }

    /// None if it has another type.
    template <class Wanted>
    [[nodiscard]] std::optional<Wanted> get() const {
      std::optional<Wanted> found;
      visit([&]<class Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, Wanted>) found = held;
      });
      return found;
    }

    friend bool operator==(const Value&, const Value&) = default;

   private:
    enum class Kind { unset, boolean, whole, real, text };

    Kind kind_ = Kind::unset;
    std::int64_t whole_ = 0;
    double real_ = 0;
    std::string text_;
  };

  std::string name{};
  Value value{};

  friend bool operator==(const Setting&, const Setting&) = default;
};

/// All that is needed to build a layer again, as plain data.
struct LayerDescription {
  std::string type{};
  std::vector<Setting> settings{};
  std::vector<std::vector<LayerDescription>> branches{};

  friend bool operator==(const LayerDescription&, const LayerDescription&) = default;
};

}  // namespace rkhsnet
