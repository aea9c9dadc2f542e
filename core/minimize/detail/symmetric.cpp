#include <algorithm>
#include <granary/symmetric.hpp>

namespace granary::minimize {
namespace {

template <class Row>
auto place_of(Row& row, std::size_t column) {
  return std::partition_point(row.begin(), row.end(), [&](auto const& entry) { return entry.column < column; });
}

void add_to(std::vector<Symmetric::Entry>& row, std::size_t column, double value) {
  auto const place = place_of(row, column);
  if (place != row.end() && place->column == column) {
    place->value += value;
  } else {
    row.insert(place, {column, value});
  }
}

}  // namespace

void Symmetric::add(std::size_t i, std::size_t j, double value) {
  add_to(rows_.at(i), j, value);
  if (i != j) add_to(rows_.at(j), i, value);
}

double Symmetric::operator()(std::size_t i, std::size_t j) const {
  auto const place = place_of(rows_.at(i), j);
  return place != rows_[i].end() && place->column == j ? place->value : 0;
}

}  // namespace granary::minimize
