#pragma once

#include <algorithm>
#include <span>

#include "rkhsnet/core/buffer.hpp"

namespace rkhsnet::detail {

/// A matrix product whose operands are read in place, through offsets. In each piece,
///
///     output[row][run][i] = Σ_term weight[row][term] · input[term][run][i]       i < width, contiguous
///
/// With a term for each channel and tap it is a convolution that needs no unfolded copy of its input. With a term for
/// each input it is a dense layer. Eigen's own product could do neither without allocating.
class Product {
 public:
  struct Layout {
    Index rows = 1;
    Index output_stride = 0;  ///< between rows
    Index weight_stride = 0;  ///< between rows
    Index output_step = 0;    ///< between runs
    Index input_step = 0;     ///< between runs
    bool slack = false;       ///< The input may be read for a register's width past each run.
    Index most_rows = rows;   ///< How many `multiply` may take through all pieces before it begins the next.
  };

  struct Term {
    Index input = 0;
    Index weight = 0;
  };

  struct Piece {
    Index input = 0;
    Index output = 0;
    Index width = 1;
    Index runs = 1;
    Index first_term = 0;
    Index terms = 0;
  };

  /// Forgets the terms and pieces, and keeps their memory.
  void start(const Layout& layout) {
    layout_ = layout;
    piece_count_ = first_term_ = term_count_ = cost_ = 0;
  }

  /// Room for the terms of the pieces that are added next.
  Term* new_terms(Index count) {
    first_term_ = term_count_;
    term_count_ += count;
    return terms_.reserve(term_count_) + first_term_;
  }

  /// The same, filled with terms that are evenly spaced.
  void new_terms(Index count, Term step) {
    Term* terms = new_terms(count);
    for (Index i = 0; i < count; ++i) terms[i] = {i * step.input, i * step.weight};
  }

  /// Adds a piece with the latest terms, cut into parts of about `lanes` values a row.
  void add(Piece piece, Index lanes) {
    piece.first_term = first_term_;
    piece.terms = term_count_ - first_term_;
    cost_ += 2 * layout_.rows * piece.terms * piece.runs * piece.width;
    const Index runs_at_once = std::max<Index>(lanes / piece.width, 1);
    for (Index run = 0; run < piece.runs; run += runs_at_once) {
      for (Index lane = 0; lane < piece.width; lane += pieces_.data()[piece_count_++].width) {
        const Index left = piece.width - lane;
        Piece& part = pieces_.reserve(piece_count_ + 1)[piece_count_] = piece;
        part.input += run * layout_.input_step + lane;
        part.output += run * layout_.output_step + lane;
        part.width = 2 * left < 3 * lanes ? left : lanes;
        part.runs = std::min(runs_at_once, piece.runs - run);
      }
    }
  }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::span<const Piece> pieces() const { return {pieces_.data(), to_size(piece_count_)}; }
  [[nodiscard]] const Term* terms(const Piece& piece) const { return terms_.data() + piece.first_term; }
  [[nodiscard]] Index term_count() const { return term_count_; }

  /// Arithmetic operations.
  [[nodiscard]] Index cost() const { return cost_; }

 private:
  Layout layout_;
  Buffer<Term> terms_;
  Buffer<Piece> pieces_;
  Index piece_count_ = 0;
  Index first_term_ = 0;
  Index term_count_ = 0;
  Index cost_ = 0;
};

}  // namespace rkhsnet::detail
