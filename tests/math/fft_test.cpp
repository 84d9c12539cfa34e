#include <complex>
#include <numbers>
#include <rkhsnet/math/fft.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

std::complex<double> root_of_unity(Index power, Index size) {
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(power % size) / static_cast<double>(size));
}

TEST_CASE_TEMPLATE("the complex FFT and its inverse are the plain Fourier sums, for every radix and batch", T, float,
                   double) {
  Random random(3);
  LaneFft<T> fft;
  for (const Index size : {2, 3, 4, 5, 6, 8, 30, 64, 250, 256, 360, 512, 256}) {
    for (const Index batch : {1, 2, 5, 16, 19, 1}) {
      const bool inverse = random.below(2) == 0;
      const auto x = normal_values<T>(2 * size * batch, random);
      fft.prepare(size, batch);
      std::copy_n(x.data(), size * batch, fft.real());
      std::copy_n(x.data() + size * batch, size * batch, fft.imaginary());
      inverse ? fft.inverse() : fft.forward();
      const Index lane = random.below(batch);
      std::vector<double> expected;
      std::vector<T> found;
      for (Index k = 0; k < size; ++k) {
        std::complex<double> sum;
        for (Index t = 0; t < size; ++t) {
          sum += std::complex<double>(x[to_size(t * batch + lane)], x[to_size((size + t) * batch + lane)]) *
                 root_of_unity((inverse ? size - k : k) * t, size);
        }
        expected.insert(expected.end(), {sum.real(), sum.imag()});
        found.insert(found.end(), {fft.real()[k * batch + lane], fft.imaginary()[k * batch + lane]});
      }
      INFO(batch, " of ", size);
      CHECK(relative_error(found, expected) < tolerance<T>(2e-6, 1e-13));
    }
  }
}

TEST_CASE_TEMPLATE("a real signal's spectrum is the plain Fourier sum, and its gradient the adjoint", T, float,
                   double) {
  Random random(3);
  RealFft<T> fft;
  for (int trial = 0; trial < 30; ++trial) {
    const Index length = 2 + random.below(trial % 2 == 0 ? 40 : 700);
    const Index size = RealFft<T>::size_for(length) << random.below(2);
    INFO(length, " in ", size);
    const auto x = normal_values<T>(length, random);
    const auto by = normal_values<T>(size + 2, random);
    const double mean = as_array(std::span(x)).template cast<double>().mean();
    fft.prepare(size).transform_centred(x.data(), length);
    std::vector<double> expected;
    std::vector<T> found;
    Eigen::ArrayXd adjoint = Eigen::ArrayXd::Zero(length);
    for (Index k = 0; k < fft.bins(); ++k) {
      std::complex<double> sum;
      for (Index t = 0; t < length; ++t) {
        const std::complex<double> root = root_of_unity(k * t, size);
        sum += (double{x[to_size(t)]} - mean) * root;
        adjoint[t] += double{by[to_size(2 * k)]} * root.real() + double{by[to_size(2 * k + 1)]} * root.imag();
      }
      expected.insert(expected.end(), {sum.real(), sum.imag(), std::sqrt(std::norm(sum))});
      found.insert(found.end(), {fft.real()[k], fft.imaginary()[k], std::sqrt(fft.power()[k])});
      fft.real()[k] = by[to_size(2 * k)];
      fft.imaginary()[k] = by[to_size(2 * k + 1)];
    }
    CHECK(relative_error(found, expected) < tolerance<T>(2e-6, 1e-13));
    std::vector<T> gradient(x.size());
    fft.gradient_centred(gradient.data(), length);
    adjoint -= adjoint.mean();
    CHECK(relative_error(gradient, std::span(adjoint.data(), x.size())) < tolerance<T>(2e-6, 1e-13));
  }
}

}  // namespace
}  // namespace rkhsnet::test
