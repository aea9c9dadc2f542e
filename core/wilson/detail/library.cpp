// The functions of the public header.
#include "core/wilson/detail/dslash.hpp"
#include "core/wilson/detail/quarks.hpp"
#include "core/wilson/detail/repack.hpp"
#include "core/wilson/detail/solver.hpp"

namespace granary::wilson {
namespace {

using namespace runtime;

/// Throws on all ranks if a View of any has the wrong length.
Domain domain_of(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Index links, Index out = 0, Index in = 0) {
  Ranks const ranks(comm);
  Domain domain{exec, ranks, Partition(lattice, ranks.size()), ranks.max(mpi_reads_device_memory() ? 0 : 1) == 0};
  Index const sites = domain.sites.count;
  double const longest = ranks.max(static_cast<double>(in));
  ranks.together([&] {
    if (links != link_width * sites)
      throw InputError("the links have " + std::to_string(links) + " numbers, but 36 for each of this rank's " +
                       std::to_string(sites) + " sites are wanted");
    if (out != in || in % (spinor_width * sites) != 0 || static_cast<double>(in) != longest)
      throw InputError("the spinors have " + std::to_string(out) + " and " + std::to_string(in) +
                       " numbers, but the same multiple of " + std::to_string(spinor_width * sites) +
                       " is wanted of both, on every rank");
  });
  return domain;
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
  Domain const domain = domain_of(exec, comm, lattice, links.size(), out.size(), in.size());
  Hops const hops = hops_of(action);
  require_room(domain, dslash_bytes<double>(domain.sites, 1, 3));
  Gauge const gauge(domain, links.data());
  Dslash<double> dslash(gauge, hops, 1, true);
  Field<double> const psi[2] = {{domain, "in", 1}, {domain, "in", 1}};
  Field<double> const result(domain, "out", 1);
  for (Index first = 0; first < std::ssize(in); first += Index{spinor_width} * domain.sites.count) {
    for (int const parity : {even, odd}) pack_spinor<double>(domain, psi[parity], 0, in.data() + first, parity);
    for (int const parity : {even, odd}) {
      dslash.apply(Sides::first(1), {result, parity, psi[1 - parity], -0.5, psi[parity], hops.diagonal, adjoint});
      unpack_spinor<double>(domain, out.data() + first, parity, result, 0);
    }
  }
  exec.fence();
}

std::vector<Solved> solve(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links,
                          Action const& action, Vector<Complex> const& x, Vector<Complex const> const& b,
                          Inverter const& inverter) {
  Domain const domain = domain_of(exec, comm, lattice, links.size(), x.size(), b.size());
  Hops const hops = hops_of(action);
  Index const length = Index{spinor_width} * domain.sites.count;
  Index const count = std::ssize(b) / length;
  if (count == 0) return {};
  if (x.data() == b.data()) throw InputError("x and b must be different Views");
  double const free = require_room(domain, solver_bytes(domain.sites, inverter, 1));
  auto const sides = static_cast<int>(
      smaller<Index>(count, sides_within(free, [&](int n) { return solver_bytes(domain.sites, inverter, n); })));
  Gauge const gauge(domain, links.data());
  Verifier verifier(gauge, hops);
  auto const solver = make_solver(Context{domain.ranks, {}, nullptr, std::nullopt}, gauge, hops, inverter, sides);
  std::vector<Solved> all;
  for (Index first = 0; first < count; first += sides) {
    auto const batch = static_cast<int>(smaller<Index>(sides, count - first));
    for (int side = 0; side < batch; ++side) solver->load(side, b.data() + (first + side) * length);
    for (Solved const& solved : solver->solve(batch, inverter.max_iterations, [](double) {})) {
      Index const at = std::ssize(all) * length;
      solver->store(static_cast<int>(std::ssize(all) - first), x.data() + at);
      all.push_back(solved);
      verifier.judge(all.back(), inverter.tolerance, x.data() + at, b.data() + at);
    }
  }
  return all;
}

}  // namespace granary::wilson
