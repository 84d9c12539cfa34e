#pragma once

// What a report measures besides the score.

#include <algorithm>
#include <bit>
#include <vector>

#include "rkhsnet/diagnosis/evaluation.hpp"
#include "rkhsnet/signal/spectrum.hpp"

namespace rkhsnet {

/// The accuracy on a trial's windows with each of these levels of noise, in place of its own.
template <Real T>
std::vector<double> accuracy_by_snr(const Classifier<T>& model, Trial trial, const std::vector<double>& snrs,
                                    Index threads = 1) {
  std::vector<double> accuracies;
  for (const double snr : snrs) {
    trial.snr = snr;
    accuracies.push_back(score(model, trial, threads).confusion.accuracy());
  }
  return accuracies;
}

/// The mean spectrum of one channel in the segments of one class, from zero to half the rate. Empty if they are flat,
/// or too short.
inline std::vector<double> class_spectrum(Recordings rows, const Segments& segments, const std::string& label,
                                          Index channel) {
  Index shortest = 512;
  for (const Segment& segment : segments) shortest = std::min(shortest, segment.length());
  MeanSpectrum spectrum(static_cast<Index>(std::bit_floor(to_size(std::max<Index>(shortest, 4)))));
  for (const Segment& segment : segments) {
    if (rows[segment.row].label == label)
      spectrum.add(rows[segment.row].samples(channel).data() + segment.start, segment.length());
  }
  return spectrum.segments() == 0 ? std::vector<double>() : spectrum.power();
}

}  // namespace rkhsnet
