#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/data/fingerprint.hpp"

namespace rkhsnet {

/// A range of a recording, known by checksums. It holds no sample and no name.
struct Excerpt {
  std::uint64_t signal = 0;  ///< Of the whole of the chosen channels.
  std::uint64_t file = 0;    ///< Of all the channels of their file.
  std::uint64_t group = 0;   ///< Of the group's name, or 0.
  Index start = 0;           ///< In the file's own samples.
  Index stop = 0;

  friend auto operator<=>(const Excerpt&, const Excerpt&) = default;
};

/// How training went, epoch by epoch. A list that does not apply is empty.
struct TrainingRecord {
  std::vector<double> train_loss{};
  std::vector<double> validation_loss{};
  std::vector<std::array<double, 2>> denoiser{};  ///< σ² and λ, from before the first epoch on.
  Index best_epoch = 0;
  Index closing_epochs = 0;  ///< After that one, on the validation set too.
};

/// What a model was made from, so that a later score can say whether its data is new to the model.
struct Provenance {
  std::vector<Excerpt> seen{};              ///< For each row that trained it or chose its epoch, the span of what did.
  std::uint64_t test = 0;                   ///< A checksum of its test set's excerpts.
  std::string test_scope{};                 ///< How new that set was, by the name of a split.
  std::vector<Fingerprint> fingerprints{};  ///< Of the rows in `seen`, with positions in their files.
};

}  // namespace rkhsnet
