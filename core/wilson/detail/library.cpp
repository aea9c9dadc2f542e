// The functions of the public header.
#include "core/runtime/device/instance.hpp"
#include "core/wilson/detail/dslash.hpp"
#include "core/wilson/detail/repack.hpp"
#include "core/wilson/detail/solver.hpp"
#include "core/wilson/detail/verifier.hpp"

namespace granary::wilson {
namespace {

using namespace runtime;

/// Throws on all ranks if the links of any have the wrong length.
Domain domain_of(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Index links) {
  runtime::require_kokkos_can_launch();
  Ranks const ranks(comm);
  Domain domain{exec, ranks, Partition(lattice, ranks.size()), ranks.max(mpi_reads_device_memory() ? 0 : 1) == 0};
  Index const sites = domain.sites.count;
  ranks.together([&] {
    if (links != link_width * sites)
      throw InputError("the links have " + std::to_string(links) + " numbers, but 36 for each of this rank's " +
                       std::to_string(sites) + " sites are wanted");
  });
  return domain;
}

/// How many spinors two Views of these lengths hold. Throws on all ranks unless that is one whole number on all.
Index spinor_count(Domain const& domain, Index out, Index in) {
  Index const length = Index{spinor_width} * domain.sites.count;
  double const longest = domain.ranks.max(static_cast<double>(in));
  domain.ranks.together([&] {
    if (out != in || in % length != 0 || static_cast<double>(in) != longest)
      throw InputError("the spinors have " + std::to_string(out) + " and " + std::to_string(in) +
                       " numbers, but the same multiple of " + std::to_string(length) +
                       " is wanted of both, on every rank");
  });
  return in / length;
}

/// The bytes that the rank with the fewest has free. Throws on all ranks if `need` and the links' faces are more, since
/// the others would wait for a rank that ran out alone.
double require_room(Domain const& domain, double need) {
  double const free = -domain.ranks.max(-free_gpu_bytes().value_or(free_host_bytes() / domain.ranks.on_this_node()));
  double const faces =
      2.0 * (link_width + spinor_width) * sizeof(Complex) * static_cast<double>(domain.sites.surface());
  MemoryBudget{.host = free}.require("wilson on a " + size_text(domain.partition.extents()) + " lattice",
                                     {need + faces});
  return free;
}

}  // namespace

namespace detail {

/// What Operator::apply keeps.
struct Application {
  Application(Gauge const& gauge, Hops const& hops)
      : dslash(gauge, hops, 1, true),
        clover(gauge, hops, false),
        in{{gauge.domain(), "in", 1}, {gauge.domain(), "in", 1}},
        out(gauge.domain(), "out", 1) {}

  Dslash<double> dslash;
  Clover<double> clover;
  Field<double> in[2];  ///< by parity
  Field<double> out;
};

/// What Operator::solve keeps.
struct Inversion {
  Inversion(Gauge const& gauge, Hops const& hops, Inverter const& settings, int asked_count, int count)
      : inverter(settings),
        asked(asked_count),
        rhs_count(count),
        verifier(gauge, hops),
        solver(make_solver(Context{gauge.domain().ranks, {}, nullptr, std::nullopt}, gauge, hops, settings, count)) {}

  Inverter inverter;
  int asked;      ///< the right-hand sides that it was made for
  int rhs_count;  ///< those that it solves together, which are fewer where memory is short
  Verifier verifier;
  std::unique_ptr<Solver> solver;
};

}  // namespace detail

using detail::Application;
using detail::Inversion;

struct Operator::State {
  State(Domain const& domain, Vector<Complex const> given, Hops const& factors)
      : links(std::move(given)), hops(factors), gauge(domain, links.data()) {}

  [[nodiscard]] double bytes_for_clover() const { return hops.has_clover() ? clover_bytes(gauge.domain().sites) : 0; }

  Inversion& inversion_for(Inverter const& inverter, Index count) {
    int const asked = static_cast<int>(smaller<Index>(count, most_rhs));
    if (inversion && inversion->inverter == inverter && inversion->asked >= asked) return *inversion;
    inversion.reset();
    auto const bytes = [&](int rhs_count) {
      return solver_bytes(gauge.domain().sites, inverter, rhs_count) + bytes_for_clover();
    };
    double const free = require_room(gauge.domain(), bytes(1));
    inversion =
        std::make_unique<Inversion>(gauge, hops, inverter, asked, smaller(asked, rhs_count_within(free, bytes)));
    return *inversion;
  }

  Vector<Complex const> links;
  Hops hops;
  Gauge gauge;
  std::unique_ptr<Application> application;
  std::unique_ptr<Inversion> inversion;
};

Operator::Operator(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links,
                   Action const& action) {
  Domain const domain = domain_of(exec, comm, lattice, links.size());
  Hops const hops = hops_of(action);
  require_room(domain, 0);
  state_ = std::make_unique<State>(domain, links, hops);
}

Operator::~Operator() = default;
Operator::Operator(Operator&&) noexcept = default;
Operator& Operator::operator=(Operator&&) noexcept = default;

void Operator::apply(Vector<Complex> const& out, Vector<Complex const> const& in, bool adjoint) {
  runtime::require_kokkos_can_launch();
  Domain const& domain = state_->gauge.domain();
  Index const count = spinor_count(domain, out.size(), in.size());
  if (!state_->application) {
    require_room(domain, dslash_bytes<double>(domain.sites, 1, 3) + state_->bytes_for_clover());
    state_->application = std::make_unique<Application>(state_->gauge, state_->hops);
  }
  Application& kept = *state_->application;
  for (Index spinor = 0; spinor < count; ++spinor) {
    Index const first = spinor * spinor_width * domain.sites.count;
    for (int const parity : {even, odd}) pack_spinor<double>(domain, kept.in[parity], 0, in.data() + first, parity);
    for (int const parity : {even, odd}) {
      kept.dslash.apply(RhsSet::first(1), {kept.out, parity, kept.in[1 - parity], -0.5, kept.in[parity],
                                           state_->hops.diagonal, adjoint, kept.clover.blocks()});
      unpack_spinor<double>(domain, out.data() + first, parity, kept.out, 0);
    }
  }
  domain.exec.fence();
}

std::vector<Solved> Operator::solve(Vector<Complex> const& x, Vector<Complex const> const& b,
                                    Inverter const& inverter) {
  runtime::require_kokkos_can_launch();
  Domain const& domain = state_->gauge.domain();
  Index const count = spinor_count(domain, x.size(), b.size());
  if (count == 0) return {};
  if (x.data() == b.data()) throw InputError("x and b must be different Views");
  Inversion& kept = state_->inversion_for(inverter, count);
  Index const length = Index{spinor_width} * domain.sites.count;
  std::vector<Solved> all;
  for (Index first = 0; first < count; first += kept.rhs_count) {
    auto const together = static_cast<int>(smaller<Index>(kept.rhs_count, count - first));
    for (int rhs = 0; rhs < together; ++rhs) kept.solver->load(rhs, b.data() + (first + rhs) * length);
    auto solved = kept.solver->solve(together, inverter.max_iterations, [](Standing const&) {});
    for (int rhs = 0; rhs < together; ++rhs) {
      Index const at = (first + rhs) * length;
      kept.solver->store(rhs, x.data() + at);
      kept.verifier.judge(solved[rhs], inverter.tolerance, x.data() + at, b.data() + at);
      all.push_back(solved[rhs]);
    }
  }
  return all;
}

Block block_of(MPI_Comm comm, Lattice const& lattice) {
  Ranks const ranks(comm);
  Sites const sites = Partition(lattice, ranks.size()).sites(ranks.rank());
  Block block;
  std::copy_n(sites.start, directions, block.start.begin());
  std::copy_n(sites.extent, directions, block.extents.begin());
  return block;
}

Observables observe(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links) {
  Domain const domain = domain_of(exec, comm, lattice, links.size());
  require_room(domain, 0);
  return Gauge(domain, links.data()).observe();
}

void apply(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links,
           Action const& action, Vector<Complex> const& out, Vector<Complex const> const& in, bool adjoint) {
  Operator(exec, comm, lattice, links, action).apply(out, in, adjoint);
}

std::vector<Solved> solve(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links,
                          Action const& action, Vector<Complex> const& x, Vector<Complex const> const& b,
                          Inverter const& inverter) {
  return Operator(exec, comm, lattice, links, action).solve(x, b, inverter);
}

}  // namespace granary::wilson
