#include "core/wilson/detail/hadron_terms.hpp"

#include <algorithm>
#include <map>

#include "core/wilson/detail/spin_matrix.hpp"

namespace granary::wilson {
namespace {

using Weight = SpinMatrix::Entry;

SpinMatrix gammas(int number) {
  return SpinMatrix::gamma(number);
}

/// H, with the entries 1 and -1. The kernel forms H S H, so a propagator is S = H (H S H) H / 4.
SpinMatrix to_dirac_basis() {
  return SpinMatrix::of([](int row, int column) { return row % 2 != column % 2 ? 0 : row > 1 && column > 1 ? -1 : 1; });
}

struct SpinEntry {
  int row, column;
  Weight value;
};

/// All weights are sums of powers of two, so those that vanish do so exactly.
std::vector<SpinEntry> entries_of(SpinMatrix const& matrix) {
  std::vector<SpinEntry> entries;
  for (int k = 0; k < 16; ++k)
    if (matrix.at[k / 4][k % 4] != 0.0) entries.push_back({k / 4, k % 4, matrix.at[k / 4][k % 4]});
  return entries;
}

/// One way to join three quarks A, B and C, of which the first two make the diquark at the sink.
struct Joining {
  double weight;
  char const* quarks;  ///< '1' and '2' for the propagators of the pair
  bool exchanged;      ///< whether B and C change places at the source
};

struct Baryon {
  std::vector<Joining> joinings;
  SpinMatrix projector, diquark;
};

/// In Chroma's order.
std::vector<Baryon> all_baryons() {
  std::vector<Joining> const sigma{{1, "211", false}, {1, "211", true}};
  std::vector<Joining> const xi{{1, "212", false}, {1, "212", true}};
  std::vector<Joining> const naive_lambda{{1, "112", false}};
  std::vector<Joining> const lambda{{1, "112", false}, {1, "112", true}, {1, "121", true}};
  std::vector<Joining> const sigma_star{
      {2, "211", false}, {2, "211", true}, {2, "121", true}, {2, "112", true}, {1, "112", false}};
  Weight const i(0, 1);
  SpinMatrix const upper = 0.5 * (gammas(0) + gammas(8));
  SpinMatrix const lower = 0.5 * (gammas(0) + -1.0 * gammas(8));
  SpinMatrix const spin_up = gammas(0) + -i * gammas(3);
  SpinMatrix const polarized = upper * spin_up;
  // C is the charge conjugation g1 g3.
  SpinMatrix const c_g5 = gammas(5);
  SpinMatrix const c_g5_g3 = -1.0 * gammas(13);
  SpinMatrix const lowering = 0.5 * (gammas(2) + i * gammas(1));
  SpinMatrix const c_lowering = gammas(10) * lowering;
  return {{sigma, polarized, c_g5},
          {lambda, polarized, c_g5},
          {sigma_star, polarized, c_lowering},
          {sigma, polarized, c_g5_g3},
          {lambda, polarized, c_g5_g3},
          {sigma_star, polarized, gammas(10) * gammas(8) * lowering},
          {sigma, polarized, c_g5 * upper},
          {lambda, polarized, c_g5 * upper},
          {sigma_star, 4.0 * polarized, c_lowering * upper},
          {sigma, upper, c_g5},
          {sigma, upper, c_g5_g3},
          {sigma, upper, c_g5 * upper},
          {naive_lambda, upper, c_g5},
          {xi, upper, c_g5},
          {naive_lambda, upper, c_g5},
          {xi, polarized, c_g5},
          {sigma, lower * spin_up, c_g5 * lower}};
}

class TermWriter {
 public:
  explicit TermWriter(bool one_quark) : one_quark_(one_quark) {}

  void add_mesons() {
    for (int number = 0; number < meson_count; ++number) {
      add_bilinear(1, gammas(number), gammas(number));
      end_correlator();
    }
  }

  /// Of the propagators left S right.
  void add_baryons(SpinMatrix const& left, SpinMatrix const& right) {
    SpinMatrix const at_sink = 0.5 * left * to_dirac_basis();
    SpinMatrix const at_source = 0.5 * to_dirac_basis() * right;
    for (Baryon const& baryon : all_baryons()) {
      for (SpinEntry const& sink : entries_of(at_sink.transposed() * baryon.diquark * at_sink))
        for (SpinEntry const& source : entries_of(at_source * baryon.diquark * at_source.transposed()))
          for (SpinEntry const& third : entries_of(at_source * baryon.projector * at_sink))
            for (Joining const& joining : baryon.joinings) add_three_quarks(joining, sink, source, third);
      end_correlator();
    }
  }

  void add_currents(int decay) {
    std::vector<int> space{0, 1, 2, 3};
    space.erase(space.begin() + decay);
    // The point-split current, and then the conserved one, which adds Wilson's term.
    for (bool const conserved : {false, true})
      for (int const mu : space) {
        SpinMatrix const g = gammas(1 << mu);
        double const wilson = conserved ? 1 : 0;
        add_bilinear(0.5, g + -wilson * gammas(0), g, mu, Operand::here);
        add_bilinear(0.5, g + wilson * gammas(0), g, Operand::here, mu);
        end_correlator();
      }
    for (int const mu : space) {
      add_bilinear(-1, gammas((1 << mu) + (1 << decay)), gammas(1 << mu));
      end_correlator();
    }
    SpinMatrix const axial = gammas(15 - (1 << decay));
    add_bilinear(-0.5, axial, gammas(15), decay, Operand::here);
    add_bilinear(0.5, axial.adjoint(), gammas(15), Operand::here, decay);
    end_correlator();
    add_bilinear(-1, axial, gammas(15));
    end_correlator();
  }

  HadronTerms table;

 private:
  int matrix(Operand operand, int sink, int source) {
    operand.second = operand.second && !one_quark_;
    auto found = std::find(table.operands.begin(), table.operands.end(), operand);
    if (found == table.operands.end()) found = table.operands.insert(found, operand);
    return 16 * static_cast<int>(found - table.operands.begin()) + 4 * sink + source;
  }

  /// factor tr[(g5 S2 g5)^+ at_sink S1 at_source], where each propagator may have hopped.
  void add_bilinear(double factor, SpinMatrix const& at_sink, SpinMatrix const& at_source,
                    int first_hop = Operand::here, int second_hop = Operand::here) {
    SpinMatrix const h = 0.5 * to_dirac_basis();
    for (SpinEntry const& sink : entries_of(h * gammas(15) * at_sink * h))
      for (SpinEntry const& source : entries_of(h * at_source * gammas(15) * h))
        sum_[{matrix({true, second_hop}, sink.row, source.column),
              matrix({false, first_hop}, sink.column, source.row)}] += factor * sink.value * source.value;
  }

  void add_three_quarks(Joining const& joining, SpinEntry const& sink, SpinEntry const& source,
                        SpinEntry const& third) {
    auto const quark = [&](int k) { return Operand{joining.quarks[k] == '2'}; };
    std::array matrices{matrix(quark(0), sink.row, source.row),
                        matrix(quark(1), sink.column, joining.exchanged ? third.row : source.column),
                        matrix(quark(2), third.column, joining.exchanged ? source.column : third.row)};
    std::sort(matrices.begin(), matrices.end());
    sum_[{matrices[0], matrices[1], matrices[2]}] += joining.weight * sink.value * source.value * third.value;
  }

  void end_correlator() {
    for (auto const& [product, weight] : sum_) {
      if (weight == 0.0) continue;
      auto const [known, is_new] = numbers_.emplace(product, static_cast<int>(table.products.size()));
      if (is_new) table.products.push_back(product);
      table.terms.push_back({known->second, weight.real(), weight.imag()});
    }
    sum_.clear();
    table.first_term.push_back(static_cast<int>(table.terms.size()));
  }

  bool one_quark_;
  std::map<ColourProduct, Weight> sum_;  ///< of the correlator that is being written
  std::map<ColourProduct, int> numbers_;
};

}  // namespace

HadronTerms hadron_terms(SpectrumRequest const& request, int decay, bool one_quark) {
  TermWriter writer(one_quark);
  if (request.mesons) writer.add_mesons();
  if (request.baryons) writer.add_baryons(gammas(0), gammas(0));
  if (request.baryons && request.time_reversal) writer.add_baryons(-1.0 * gammas(7), gammas(7));
  if (request.currents) writer.add_currents(decay);
  return std::move(writer.table);
}

}  // namespace granary::wilson
