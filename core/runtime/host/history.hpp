// How a quantity goes in the course of a run.
#pragma once

#include <algorithm>
#include <functional>
#include <granary/index.hpp>
#include <vector>

namespace granary::runtime {

class History {
 public:
  /// gap(steps) is the number of steps from one noted value to the next; at least 1.
  explicit History(std::function<Index(Index)> gap) : gap_(std::move(gap)), due_(gap_(0)) {}

  /// Takes `steps` more steps by calling `leg`, and notes what `measure` returns whenever that is due.
  void advance(Index steps, std::function<void(Index)> const& leg, std::function<double()> const& measure) {
    for (Index const end = done_ + steps; done_ < end;) {
      Index const length = std::min(end, due_) - done_;
      leg(length);
      done_ += length;
      if (done_ < due_) continue;
      note(measure());
      due_ += gap_(done_);
    }
  }

  /// The value now, unless it has been noted.
  void note(double value) {
    auto const step = static_cast<double>(done_);
    if (!rows_.empty() && rows_[rows_.size() - 2] == step) return;
    rows_.push_back(step);
    rows_.push_back(value);
  }

  /// Steps and values in turn.
  [[nodiscard]] std::vector<double> const& rows() const { return rows_; }

 private:
  std::function<Index(Index)> gap_;
  Index due_;
  Index done_ = 0;
  std::vector<double> rows_;
};

}  // namespace granary::runtime
