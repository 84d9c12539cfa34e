#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// The layer types that descriptions may name. `standard_layers` gives the framework's; add your own to it.
template <Real T>
class Registry {
 public:
  template <template <class> class L>
  Registry& add() {
    makers_[std::string(L<T>::type)] = [](const LayerDescription& description, const Registry& registry) {
      typename L<T>::Options options{};
      FieldReader reader(description, registry);
      options.fields(reader);
      reader.finish();
      return make_recipe<L, T>(std::move(options));
    };
    return *this;
  }

  /// Adds all of another's types. They replace any of the same name.
  Registry& add(const Registry& other) {
    for (const auto& [type, maker] : other.makers_) makers_[type] = maker;
    return *this;
  }

  [[nodiscard]] bool has(const std::string& type) const { return makers_.contains(type); }

  /// A setting that the description lacks keeps its default, and one that the layer does not know is an error.
  [[nodiscard]] Recipe<T> recipe(const LayerDescription& description) const {
    const auto maker = makers_.find(description.type);
    require(maker != makers_.end(), "the layer type \"", description.type, "\" is not in the registry");
    return within(description.type, [&] { return maker->second(description, *this); });
  }

 private:
  /// Fills the members of an Options struct from a description.
  class FieldReader {
   public:
    FieldReader(const LayerDescription& description, const Registry& registry)
        : description_(&description), registry_(&registry), unread_(description.settings) {}

    template <class Member>
    void operator()(std::string_view name, Member& member) {
      if (const auto setting = take(name)) read(*setting, member);
    }

    template <class Enum>
    void operator()(std::string_view name, Enum& member, EnumNames names) {
      const auto setting = take(name);
      if (!setting) return;
      const auto found = std::ranges::find(names, get<std::string>(*setting));
      require(found != names.end(), name, " must be one of ", join(names));
      member = static_cast<Enum>(found - names.begin());
    }

    void operator()(std::string_view /*name*/, std::vector<Branch<T>>& branches) {
      for (const auto& layers : description_->branches) {
        Branch<T>& branch = branches.emplace_back();
        for (const LayerDescription& layer : layers) branch.layers.push_back(registry_->recipe(layer));
      }
    }

    void finish() const {
      if (!unread_.empty()) fail("it has no setting named ", unread_.front().name);
    }

   private:
    std::optional<Setting> take(std::string_view name) {
      const auto found = std::ranges::find(unread_, name, &Setting::name);
      if (found == unread_.end()) return std::nullopt;
      Setting setting = *found;
      unread_.erase(found);
      return setting;
    }

    template <class Value>
    static Value get(const Setting& setting) {
      const std::optional<Value> value = setting.value.get<Value>();
      require(value.has_value(), setting.name, " has a value of the wrong type");
      return *value;
    }

    template <class Member>
    static void read(const Setting& setting, Member& member) {
      if constexpr (std::is_floating_point_v<Member>) {
        const auto whole = setting.value.get<std::int64_t>();
        member = whole ? static_cast<Member>(*whole) : static_cast<Member>(get<double>(setting));
      } else if constexpr (std::is_integral_v<Member> && !std::is_same_v<Member, bool>) {
        require(std::in_range<Member>(get<std::int64_t>(setting)), setting.name, " is out of range");
        member = static_cast<Member>(get<std::int64_t>(setting));
      } else {
        member = get<Member>(setting);
      }
    }

    template <class Member>
    static void read(const Setting& setting, std::optional<Member>& member) {
      member.reset();
      if (setting.value.has_value()) read(setting, member.emplace());
    }

    const LayerDescription* description_;
    const Registry* registry_;
    std::vector<Setting> unread_;
  };

  std::map<std::string, Recipe<T> (*)(const LayerDescription&, const Registry&)> makers_;
};

}  // namespace rkhsnet
