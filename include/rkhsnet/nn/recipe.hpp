#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "rkhsnet/nn/builder.hpp"

namespace rkhsnet {

/// The options of a layer that has none. Any other Options struct lists its members once, for saving and loading:
///
///     void fields(auto& field) { field("size", size); field("join", join, {"channels", "sum"}); }
///
/// A member is a bool, an integer, a float or double, a string, an optional one of these, an enum with its names in
/// order, or a vector of Branch.
struct NoOptions {
  void fields(auto& /*field*/) {}
};

namespace detail {

/// A layer's type with its options.
template <Real T>
struct LayerFactory {
  LayerFactory() = default;
  LayerFactory(const LayerFactory&) = delete;
  LayerFactory(LayerFactory&&) = delete;
  LayerFactory& operator=(const LayerFactory&) = delete;
  LayerFactory& operator=(LayerFactory&&) = delete;
  virtual ~LayerFactory() = default;

  /// The caller owns the result. Its smart pointer is then compiled once, and not for each type of layer.
  virtual const Layer<T>* new_layer(Builder<T>& builder) const = 0;
};

template <class Built, class Options, Real T>
struct FactoryOf final : LayerFactory<T> {
  Options options;

  explicit FactoryOf(Options given) : options(std::move(given)) {}
  const Layer<T>* new_layer(Builder<T>& builder) const override { return new Built(options, builder); }
};

}  // namespace detail

/// A layer that is chosen but not yet built.
template <Real T>
struct Recipe {
  LayerDescription description{};
  std::shared_ptr<const detail::LayerFactory<T>> factory{};

  [[nodiscard]] std::shared_ptr<const Layer<T>> build(Builder<T>& builder) const {
    return std::shared_ptr<const Layer<T>>(factory->new_layer(builder));
  }
};

template <template <class> class L, Real T>
[[gnu::cold]] Recipe<T> make_recipe(typename L<T>::Options options);

/// A list of layers, for Branches. An empty one passes its input on.
template <Real T>
struct Branch {
  std::vector<Recipe<T>> layers{};

  template <template <class> class L>
  Branch& add(const typename L<T>::Options& options = {}) {
    layers.push_back(make_recipe<L, T>(options));
    return *this;
  }
};

/// An enum's names, from a braced list or an array. They need to last only for the call.
struct EnumNames : std::span<const std::string_view> {
  using span::span;
  EnumNames(std::initializer_list<std::string_view> names) : span(names.begin(), names.size()) {}
};

namespace detail {

/// Writes the members of an Options struct into a description.
struct FieldWriter {
  LayerDescription description;

  template <class Member>
  [[gnu::noinline]] void operator()(std::string_view name, const Member& member) {
    if constexpr (std::is_floating_point_v<Member>) {
      put(name, static_cast<double>(member));
    } else if constexpr (std::is_integral_v<Member> && !std::is_same_v<Member, bool>) {
      put(name, static_cast<std::int64_t>(member));
    } else {
      put(name, member);
    }
  }

  template <class Member>
  void operator()(std::string_view name, const std::optional<Member>& member) {
    if (member) {
      (*this)(name, *member);
    } else {
      put(name, {});
    }
  }

  template <class Enum>
  void operator()(std::string_view name, Enum member, EnumNames names) {
    put(name, std::string(names[static_cast<std::size_t>(member)]));
  }

  template <Real T>
  void operator()(std::string_view /*name*/, const std::vector<Branch<T>>& branches) {
    for (const Branch<T>& branch : branches) {
      auto& layers = description.branches.emplace_back();
      for (const Recipe<T>& recipe : branch.layers) layers.push_back(recipe.description);
    }
  }

  [[gnu::noinline]] void put(std::string_view name, const Setting::Value& value) {
    description.settings.push_back({std::string(name), value});
  }
};

}  // namespace detail

template <template <class> class L, Real T>
[[gnu::cold]] Recipe<T> make_recipe(typename L<T>::Options options) {
  detail::FieldWriter writer{{.type = std::string(L<T>::type)}};
  options.fields(writer);
  const detail::LayerFactory<T>* factory = new detail::FactoryOf<L<T>, typename L<T>::Options, T>(std::move(options));
  return {.description = std::move(writer.description),
          .factory = std::shared_ptr<const detail::LayerFactory<T>>(factory)};
}

}  // namespace rkhsnet
