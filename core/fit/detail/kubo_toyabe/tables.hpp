#pragma once

#include <granary/views.hpp>
#include <map>

#include "core/fit/detail/kubo_toyabe/table.hpp"

namespace granary::fit::detail {

/// The tables of one pass. Data sets that ask for the same function share its table.
class Tables {
 public:
  void clear() { requests_.clear(); }
  /// The number of the table that will hold the function up to the time `end`.
  int request(KuboToyabe const& function, double end);
  /// Fills them on the device, a team for each.
  Table const* compute(Exec const& exec);

 private:
  struct Request {
    int number;
    double end;
  };

  std::map<KuboToyabe, Request> requests_;
  Vector<char> rule_;
  Vector<Table> tables_;
  Vector<Sloped> entries_;
};

}  // namespace granary::fit::detail
