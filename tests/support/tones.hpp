#pragma once

#include <rkhsnet/io/npy.hpp>

#include "program.hpp"

namespace rkhsnet::test {

/// A low or a high tone in noise. `step` stretches time, as another sample rate would.
inline std::vector<double> noisy_tone(bool low, Random& random, Index samples = 4000, double step = 1) {
  auto signal = normal_values(samples, random);
  for (std::size_t t = 0; t < signal.size(); ++t)
    signal[t] += 3 * std::sin((low ? 0.1 : 1.0) * step * static_cast<double>(t));
  return signal;
}

/// Two classes of three such recordings.
struct Tones : Shell {
  Tones() {
    Random random(1);
    std::string manifest = "path,label,rate,load\n";
    for (int i = 0; i < 6; ++i) {
      scratch.write(concat(i, ".npy"), format_npy(noisy_tone(i < 3, random)));
      manifest += concat(i, ".npy,", i < 3 ? "low" : R"("a""b\")", ",8000,", i % 3, '\n');
    }
    scratch.write("data.csv", manifest);
  }

  const std::string options = " --window 250 --epochs 15 --batch 16 -o m.safetensors";
  const std::string train = "train data.csv" + options;
  const std::string train_rkhs_cnn = train + " --model rkhs-cnn";
};

}  // namespace rkhsnet::test
