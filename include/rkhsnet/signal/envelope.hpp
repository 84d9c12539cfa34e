#pragma once

// Envelope spectra: how the strength of a band of frequencies varies in time. Frequencies are in cycles a sample.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "rkhsnet/math/array.hpp"
#include "rkhsnet/math/batch_spectrum.hpp"
#include "rkhsnet/signal/bands.hpp"
#include "rkhsnet/signal/level.hpp"

namespace rkhsnet {

/// A band-pass smoother with a kernel of one term, on a periodic signal. Its gain is S / (S + λ), with a Gaussian S.
struct PassBand {
  int halvings = 0;    ///< It spans the frequencies up to 0.5, halved so many times.
  Index position = 0;  ///< It starts so many half spans above zero.

  /// With S = exp(-8x²) from x = -1 to 1 over the span, this gives a flat top, and a gain of a half at |x| = 0.83.
  static constexpr double log_lambda = -5.5;

  [[nodiscard]] double span() const { return std::ldexp(0.5, -halvings); }

  /// Where the gain is over a half.
  [[nodiscard]] Band band() const {
    const double centre = span() * static_cast<double>(position + 1) / 2;
    const double reach = span() / 2 * std::sqrt(-log_lambda / 8);
    return {centre - reach, centre + reach};
  }

  /// The whole spectrum, its halves, its quarters and so on, each overlapping its neighbours by half.
  static std::vector<PassBand> dyadic(int most_halvings) {
    std::vector<PassBand> bands;
    for (int halvings = 0; halvings <= most_halvings; ++halvings) {
      for (Index position = 0; position < (Index{2} << halvings) - 1; ++position) bands.push_back({halvings, position});
    }
    return bands;
  }
};

/// Tukey's window: flat, but for a raised cosine over `share` of its length. A share of 1 gives Hann's.
template <Real T>
Eigen::ArrayX<T> tukey_window(Index length, double share) {
  Eigen::ArrayX<T> window = Eigen::ArrayX<T>::Ones(length);
  const auto slope = static_cast<Index>(share * static_cast<double>(length) / 2);
  const auto step = static_cast<T>(std::numbers::pi / 2 / static_cast<double>(std::max<Index>(slope, 1)));
  window.head(slope) = ((Eigen::ArrayX<T>::LinSpaced(slope, 1, static_cast<T>(slope)) - T{0.5}) * step).sin().square();
  window.tail(slope) = window.head(slope).reverse();
  return window;
}

struct EnvelopeOptions {
  double highest = 0.05;  ///< The last frequency of each envelope spectrum.
  /// A longer signal is cut into equal blocks of at most this, and their powers are averaged.
  Index longest_block = Index{1} << 20;
  /// Above 0, each band is first weighted by √S / (S + λ). The floor λ and the excess S are those of the signal's own
  /// spectrum, smoothed over this width. That whitens what stands above the floor, and mutes the rest, which is the
  /// weighting under which a weak modulation stands out most.
  double smoothing = 0;
  /// If true, the result is the squared envelope's, over its mean: a modulation depth, from 0 to 2. If not, it is the
  /// envelope's, in the signal's unit, with the band scaled back to its own power after any weighting.
  bool as_depth = true;
};

template <Real T>
struct EnvelopeSpectra {
  /// Squared amplitudes, with a row for each band, and a column for each multiple of `step`.
  Eigen::ArrayXX<T> power{};
  double step = 0;
  /// The signal's own spectrum under Hann's window, at multiples of 2 · step. The sum over a range is its mean square.
  Eigen::ArrayXd spectrum{};
  Index block = 0;  ///< The samples in each block. Lines that are closer than 1 / block merge.
  Index blocks = 0;
  double scale = 1;  ///< What the amplitudes are multiples of, so that any unit fits in T. It is 1 for depths.
};

namespace detail {

template <Real T>
class EnvelopeAnalyser {
 public:
  using Array = Eigen::ArrayX<T>;

  EnvelopeAnalyser(Index length, std::span<const PassBand> bands, const EnvelopeOptions& options)
      : bands_(bands),
        options_(options),
        blocks_(divide_up(length, options.longest_block)),
        block_(length / blocks_),
        size_(LaneFft<T>::size_for(block_)),
        bins_(std::min(static_cast<Index>(options.highest * static_cast<double>(size_)) + 1, size_ / 2)),
        slow_size_(LaneFft<T>::size_for(5 * bins_ / 2)),
        slow_length_(std::max<Index>(slow_size_ * block_ / size_, 2)),
        envelopes_(divide_up(std::ssize(bands), Pack<T>::size) * Pack<T>::size, slow_length_) {}

  EnvelopeSpectra<T> run(std::span<const double> signal) {
    EnvelopeSpectra<T> result{Eigen::ArrayXX<T>::Zero(envelopes_.rows(), 2 * bins_), 0.5 / static_cast<double>(size_),
                              Eigen::ArrayXd::Zero(size_ / 2), block_, blocks_};
    const Level level = level_of(signal);
    const double unit = level.deviation > 0 ? level.deviation : 1;
    if (!options_.as_depth) result.scale = unit;
    const Array edges = tukey_window<T>(block_, 0.05);
    const Array hann = tukey_window<T>(block_, 1);
    const Array taper = tukey_window<T>(slow_length_, 0.2);
    const double to_mean_square =
        2 * unit * unit / (static_cast<double>(hann.square().sum()) * static_cast<double>(size_ * blocks_));
    const auto to_amplitude = 2 / taper.sum();
    Eigen::Array<T, 2, Eigen::Dynamic> windowed(2, block_);
    for (Index b = 0; b < blocks_; ++b) {
      const auto samples = as_array(signal.subspan(to_size(b * block_), to_size(block_)));
      const Array centred = ((samples - samples.mean()) / unit).template cast<T>();
      windowed.row(0) = centred * edges;
      windowed.row(1) = centred * hann;
      transform_.compute(windowed.data(), block_, size_, 2, threads_);
      result.spectrum += of_window(transform_.power(), 1).template cast<double>() * to_mean_square;
      weigh();
      envelopes_.setZero();
      for (Index first = 0; first < std::ssize(bands_);) first += demodulate(first);
      centre(taper, static_cast<T>(static_cast<double>(edges.square().sum()) * static_cast<double>(size_)));
      slow_transform_.compute(envelopes_.data(), slow_length_, 2 * slow_size_, envelopes_.rows(), threads_);
      result.power += Eigen::ArrayXX<T>::Map(slow_transform_.power(), envelopes_.rows(), 2 * bins_) *
                      (to_amplitude * to_amplitude / static_cast<T>(blocks_));
    }
    result.power = result.power.topRows(std::ssize(bands_)).eval();
    undo_droop(result.power);
    return result;
  }

 private:
  static constexpr Index most_lanes = 16;

  [[nodiscard]] auto of_window(const T* part, Index window) const {
    return Eigen::Map<const Array, 0, Eigen::InnerStride<2>>(part + window, size_ / 2);
  }

  void weigh() {
    real_ = of_window(transform_.real(), 0);
    imaginary_ = of_window(transform_.imaginary(), 0);
    recorded_ = of_window(transform_.power(), 0);
    if (options_.smoothing == 0) return;
    const Index count = size_ / 2;
    const Index reach = std::max<Index>(static_cast<Index>(options_.smoothing * static_cast<double>(size_) / 2), 8);
    Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(count + 1);
    for (Index k = 0; k < count; ++k) sums[k + 1] = sums[k] + static_cast<double>(recorded_[k]);
    Array smooth(count);
    for (Index k = 0; k < count; ++k) {
      const Index first = std::max<Index>(k - reach, 0);
      const Index end = std::min(k + reach + 1, count);
      smooth[k] = static_cast<T>((sums[end] - sums[first]) / static_cast<double>(end - first));
    }
    // The floor is the lower quartile, short of the anti-alias filter's edge, and above the rounding of the transform.
    std::vector<T> sample(256);
    for (Index i = 0; i < 256; ++i) sample[to_size(i)] = smooth[i * count * 9 / 2560];
    std::nth_element(sample.begin(), sample.begin() + 64, sample.end());
    const T floor = std::max({sample[64], static_cast<T>(1e-10) * smooth.maxCoeff(), static_cast<T>(1e-10)});
    smooth /= floor;
    const Array gain = ((smooth - 1).max(static_cast<T>(0.02)) / floor).sqrt() / smooth.max(1);
    real_ *= gain;
    imaginary_ *= gain;
  }

  [[nodiscard]] Array gains_of(Index width) const {
    const Array x = Array::LinSpaced(width, -1, 1);
    return 1 / (1 + (8 * x.square() + static_cast<T>(PassBand::log_lambda)).exp());
  }

  /// The samples of an envelope before it is decimated. A band's width is enough where its edges cannot fold into view.
  [[nodiscard]] Index envelope_size(int halvings) const {
    const Index width = size_ / 2 >> halvings;
    return std::max(width < 4 * bins_ || !options_.as_depth ? 2 * width : width, slow_size_);
  }

  /// Divides by the power gain of the triangle in `decimate`.
  void undo_droop(Eigen::ArrayXX<T>& power) const {
    const Index count = power.cols() - 1;
    const Array angles = Array::LinSpaced(count, 1, static_cast<T>(count)) *
                         static_cast<T>(std::numbers::pi / 2 / static_cast<double>(slow_size_));
    for (Index first = 0, end = 0; first < power.rows(); first = end) {
      const int halvings = bands_[to_size(first)].halvings;
      while (end < power.rows() && bands_[to_size(end)].halvings == halvings) ++end;
      const T factor = static_cast<T>(envelope_size(halvings)) / static_cast<T>(slow_size_);
      const Array inverse = (factor * (angles / factor).sin() / angles.sin()).square().square();
      power.block(first, 1, end - first, count).rowwise() *= inverse.transpose();
    }
  }

  /// Writes the envelopes of some bands of one width, from `first` on, and returns how many. Each is shifted down to
  /// zero and transformed back at no more than the rate that it needs.
  Index demodulate(Index first) {
    const int halvings = bands_[to_size(first)].halvings;
    Index lanes = 1;
    while (lanes < most_lanes && first + lanes < std::ssize(bands_) &&
           bands_[to_size(first + lanes)].halvings == halvings)
      ++lanes;
    const Index count = lanes;
    lanes = static_cast<Index>(std::bit_ceil(to_size(count)));
    const Index width = size_ / 2 >> halvings;
    const Index size = envelope_size(halvings);
    const Array gains = gains_of(width);
    fft_.prepare(size, lanes);
    fft_.clear(width, size);
    std::array<Index, most_lanes> starts{};
    for (Index lane = 0; lane < count; ++lane)
      starts[to_size(lane)] = bands_[to_size(first + lane)].position * width / 2;
    for (const auto& [from, to] :
         {std::pair(real_.data(), fft_.real()), std::pair(imaginary_.data(), fft_.imaginary())}) {
      for (Index k = 0; k < width; k += 16) {  // So few rows stay in the cache while their lanes are filled.
        for (Index lane = 0; lane < lanes; ++lane) {
          const T* band = from + starts[to_size(lane)];
          for (Index i = k; i < std::min(k + 16, width); ++i) to[i * lanes + lane] = gains[i] * band[i];
        }
      }
    }
    fft_.inverse();
    ArrayView<T> envelope(fft_.real(), size * lanes);
    envelope = envelope.square() + ArrayView<T>(fft_.imaginary(), size * lanes).square();
    if (!options_.as_depth) envelope = envelope.sqrt();
    decimate(envelope.data(), size / slow_size_, lanes, first, count);
    return count;
  }

  /// Under a triangle that spans two of the new steps, which keeps the noise above their rate from folding down.
  void decimate(const T* envelope, Index factor, Index lanes, Index first, Index count) {
    const Index taps = 2 * factor * lanes;
    Array weights(taps);
    for (Index i = 0; i < taps; ++i) weights[i] = static_cast<T>(factor - std::abs(i / lanes - factor));
    weights /= static_cast<T>(factor * factor);
    const Index chunk = std::min(taps, most_lanes);  // Of whole rows, so that few lanes still fill a register.
    std::array<T, most_lanes> sums{};
    for (Index t = 1; t < slow_length_; ++t) {
      const T* values = envelope + (t - 1) * factor * lanes;
      for_each_pack<T>(chunk, [&]<class P>(Index lane) {
        P sum = P::all(0);
        for (Index i = lane; i < taps; i += chunk)
          sum = multiply_add(P::load(weights.data() + i), P::load(values + i), sum);
        sum.store(sums.data() + lane);
      });
      for (Index i = chunk - 1; i >= lanes; --i) sums[to_size(i - lanes)] += sums[to_size(i)];
      std::copy_n(sums.data(), count, &envelopes_(first, t));
    }
    envelopes_.col(0) = envelopes_.col(1);
  }

  /// Takes each envelope's mean away, scales it, and tapers it. `energy` turns a band's power into its mean square.
  void centre(const Array& taper, T energy) {
    Array mean = Array::Zero(envelopes_.rows());
    Array square = mean;
    for (Index t = 0; t < slow_length_; ++t) {
      mean += envelopes_.col(t) * (taper[t] / static_cast<T>(slow_length_));
      if (!options_.as_depth) square += envelopes_.col(t).square() * (taper[t] / static_cast<T>(slow_length_));
    }
    mean /= taper.mean();
    Array scale = (mean > 0).select(mean.inverse(), 0);
    for (Index b = 0; !options_.as_depth && b < std::ssize(bands_); ++b) {
      const Index width = size_ / 2 >> bands_[to_size(b)].halvings;
      const T power =
          (recorded_.segment(bands_[to_size(b)].position * width / 2, width) * gains_of(width).square()).sum();
      scale[b] = square[b] > 0 ? std::sqrt(4 * power / energy / (square[b] / taper.mean())) : 0;
    }
    for (Index t = 0; t < slow_length_; ++t) envelopes_.col(t) = (envelopes_.col(t) - mean) * scale * taper[t];
  }

  std::span<const PassBand> bands_;
  EnvelopeOptions options_;
  Index blocks_;
  Index block_;
  Index size_;  // Of a block's transform.
  Index bins_;  // Of that transform, up to the highest frequency.
  Index slow_size_;
  Index slow_length_;
  Eigen::ArrayXX<T> envelopes_;
  Threads threads_{1};
  BatchSpectrum<T> transform_;
  BatchSpectrum<T> slow_transform_;
  LaneFft<T> fft_;
  Array real_;
  Array imaginary_;
  Array recorded_;
};

}  // namespace detail

/// The envelope spectrum of each band. Time grows in proportion to the signal's length, and memory to a block's.
template <Real T = float>
EnvelopeSpectra<T> envelope_spectra(std::span<const double> signal, std::span<const PassBand> bands,
                                    const EnvelopeOptions& options = {}) {
  require(options.highest > 0 && options.highest <= 0.5 && options.smoothing >= 0 && options.longest_block >= 128,
          "an envelope spectrum needs a highest frequency in (0, 0.5], and blocks of 128 samples or more");
  require(signal.size() >= 64, "an envelope spectrum needs 64 samples or more, not ", signal.size());
  require(all_finite(signal.data(), std::ssize(signal)), "the signal is not finite");
  for (const PassBand& band : bands) {
    require(band.halvings >= 0 && band.halvings <= 4 && band.position >= 0 && band.band().high < 0.5,
            "a pass band must lie under half the rate, and be halved at most 4 times");
  }
  return detail::EnvelopeAnalyser<T>(std::ssize(signal), bands, options).run(signal);
}

}  // namespace rkhsnet
