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
#include "rkhsnet/math/lane_fft.hpp"
#include "rkhsnet/signal/bands.hpp"
#include "rkhsnet/signal/level.hpp"
#include "rkhsnet/signal/taper.hpp"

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
  /// The spectral kurtosis of each band: 0 for Gaussian noise, -1 for a tone, and more than 0 for impacts.
  Eigen::ArrayXd kurtosis{};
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
        envelopes_(divide_up(std::ssize(bands), 2 * most_lanes) * 2 * most_lanes, slow_length_) {}

  EnvelopeSpectra<T> run(std::span<const double> signal) {
    EnvelopeSpectra<T> result{Eigen::ArrayXX<T>::Zero(std::ssize(bands_), 2 * bins_),
                              Eigen::ArrayXd::Zero(std::ssize(bands_)),
                              0.5 / static_cast<double>(size_),
                              Eigen::ArrayXd::Zero(size_ / 2),
                              block_,
                              blocks_};
    const Level level = level_of(signal);
    const double unit = level.deviation > 0 ? level.deviation : 1;
    if (!options_.as_depth) result.scale = unit;
    Array taper = Array::Ones(slow_length_);
    apply_tukey_window<T>(taper, 0.2);
    for (Index b = 0; b < blocks_; ++b) {
      const T energy = transform(signal.subspan(to_size(b * block_), to_size(block_)), unit, result.spectrum);
      if (options_.smoothing > 0) weigh();
      envelopes_.setZero();
      for (Index first = 0; first < std::ssize(bands_);) first += demodulate(first, result.kurtosis);
      centre(taper, energy);
      for (Index first = 0; first < std::ssize(bands_); first += 2 * most_lanes) add_powers(first, result.power);
    }
    undo_droop(result.power, 1 / (taper.sum() * taper.sum() * static_cast<T>(blocks_)));
    return result;
  }

 private:
  static constexpr Index most_lanes = 16;

  // All transforms share one buffer, since fresh memory costs as much as they do. Each takes two real signals a and b
  // as its two parts, and then 2A(k) = Z(k) + Z*(-k) and 2iB(k) = Z(k) - Z*(-k).

  /// Keeps a block's transform with tapered edges, and adds its share under Hann's window to `spectrum`. Returns what a
  /// mean square of 1 gives as the former's power, summed over all frequencies.
  T transform(std::span<const double> block, double unit, Eigen::ArrayXd& spectrum) {
    fft_.prepare(size_, 1);
    fft_.clear(block_, size_);
    ArrayView<T> edged(fft_.real(), block_);
    ArrayView<T> hann(fft_.imaginary(), block_);
    edged = ((as_array(block) - as_array(block).mean()) / unit).template cast<T>();
    hann = edged;
    const double energy = apply_tukey_window<T>(edged, 0.05);
    const double to_mean_square =
        unit * unit / (2 * apply_tukey_window<T>(hann, 1) * static_cast<double>(size_ * blocks_));
    fft_.forward();
    const Index count = size_ / 2 - 1;  // The bins after that at zero, which is left out.
    const auto up = [&](const T* part) { return Eigen::Map<const Array>(part + 1, count); };
    const auto down = [&](const T* part) { return Eigen::Map<const Array>(part + size_ - count, count).reverse(); };
    const T* re = fft_.real();
    const T* im = fft_.imaginary();
    for (Array* part : {&real_, &imaginary_}) part->setZero(count + 1);
    real_.tail(count) = (up(re) + down(re)) / 2;
    imaginary_.tail(count) = (up(im) - down(im)) / 2;
    recorded_ = real_.square() + imaginary_.square();
    spectrum.tail(count) +=
        ((up(re) - down(re)).square() + (up(im) + down(im)).square()).template cast<double>() * to_mean_square;
    return static_cast<T>(energy * static_cast<double>(size_));
  }

  /// Adds four times the powers of the envelopes from `first` on, as far as one transform holds them.
  void add_powers(Index first, Eigen::ArrayXX<T>& power) {
    using Rows = Eigen::Map<Eigen::Array<T, most_lanes, Eigen::Dynamic>>;
    const Index size = 2 * slow_size_;
    fft_.prepare(size, most_lanes);
    fft_.clear(slow_length_, size);
    Rows(fft_.real(), most_lanes, slow_length_) = envelopes_.template middleRows<most_lanes>(first);
    Rows(fft_.imaginary(), most_lanes, slow_length_) = envelopes_.template middleRows<most_lanes>(first + most_lanes);
    fft_.forward();
    const Rows re(fft_.real(), most_lanes, size);
    const Rows im(fft_.imaginary(), most_lanes, size);
    const Index count = std::min(power.rows() - first, 2 * most_lanes);
    for (Index k = 1; k < power.cols(); ++k) {
      Eigen::Array<T, 2 * most_lanes, 1> both;
      both.template head<most_lanes>() =
          (re.col(k) + re.col(size - k)).square() + (im.col(k) - im.col(size - k)).square();
      both.template tail<most_lanes>() =
          (re.col(k) - re.col(size - k)).square() + (im.col(k) + im.col(size - k)).square();
      power.col(k).segment(first, count) += both.head(count);
    }
  }

  void weigh() {
    const Index count = size_ / 2;
    const Index reach = std::max<Index>(static_cast<Index>(options_.smoothing * static_cast<double>(size_) / 2), 8);
    ArrayView<T> smooth(fft_.real(), count);
    double sum = 0;
    for (Index k = 0, first = 0, end = 0; k < count; ++k) {
      for (; end < std::min(k + reach + 1, count); ++end) sum += static_cast<double>(recorded_[end]);
      for (; first < k - reach; ++first) sum -= static_cast<double>(recorded_[first]);
      smooth[k] = static_cast<T>(sum) / static_cast<T>(end - first);
    }
    // The floor is the lower quartile, short of the anti-alias filter's edge, and above the rounding of the transform.
    std::vector<T> sample(256);
    for (Index i = 0; i < 256; ++i) sample[to_size(i)] = smooth[i * count * 9 / 2560];
    std::nth_element(sample.begin(), sample.begin() + 64, sample.end());
    const T floor = std::max({sample[64], static_cast<T>(1e-10) * smooth.maxCoeff(), static_cast<T>(1e-10)});
    smooth /= floor;
    ArrayView<T> gain(fft_.imaginary(), count);
    gain = ((smooth - 1).max(static_cast<T>(0.02)) / floor).sqrt() / smooth.max(1);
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

  /// Divides by the power gain of the triangle in `decimate`, and multiplies by `scale`.
  void undo_droop(Eigen::ArrayXX<T>& power, T scale) const {
    const Index count = power.cols() - 1;
    const Array angles = Array::LinSpaced(count, 1, static_cast<T>(count)) *
                         static_cast<T>(std::numbers::pi / 2 / static_cast<double>(slow_size_));
    for (Index first = 0, end = 0; first < power.rows(); first = end) {
      const int halvings = bands_[to_size(first)].halvings;
      while (end < power.rows() && bands_[to_size(end)].halvings == halvings) ++end;
      const T factor = static_cast<T>(envelope_size(halvings)) / static_cast<T>(slow_size_);
      const Array inverse = scale * (factor * (angles / factor).sin() / angles.sin()).square().square();
      power.block(first, 1, end - first, count).rowwise() *= inverse.transpose();
    }
  }

  /// Writes the envelopes of some bands of one width, from `first` on, and returns how many. Each is shifted down to
  /// zero and transformed back at no more than the rate that it needs.
  Index demodulate(Index first, Eigen::ArrayXd& kurtosis) {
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
    kurtosis.segment(first, count) +=
        kurtosis_of(envelope.data(), size, lanes).head(count) / static_cast<double>(blocks_);
    if (!options_.as_depth) envelope = envelope.sqrt();
    decimate(envelope.data(), size / slow_size_, lanes, first, count);
    return count;
  }

  /// Of each lane of squared envelopes, away from the block's tapered edges.
  [[nodiscard]] Eigen::ArrayXd kurtosis_of(const T* squares, Index size, Index lanes) const {
    using Chunk = Eigen::Array<T, most_lanes, 1>;
    const Index chunks = size * lanes * block_ / size_ / most_lanes;
    Eigen::Array<double, most_lanes, 2> sums = Eigen::Array<double, most_lanes, 2>::Zero();
    const Index edge = divide_up(chunks, 40);
    for (Index i = edge; i < chunks - edge; ++i) {
      const Eigen::Array<double, most_lanes, 1> values = Chunk::Map(squares + i * most_lanes).template cast<double>();
      sums.col(0) += values;
      sums.col(1) += values.square();
    }
    for (Index i = most_lanes - 1; i >= lanes; --i) sums.row(i - lanes) += sums.row(i);
    const Index count = (chunks - 2 * edge) * (most_lanes / lanes);
    return (sums.col(0) > 0).select(static_cast<double>(count) * sums.col(1) / sums.col(0).square() - 2, 0);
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
