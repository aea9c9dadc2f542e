#include "apps/suite.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/commands.hpp"
#include "io/detail/text.hpp"

namespace granary::app {
namespace {

void note(Outcome& all, char const* kind, std::string const& name, std::string const& why, Problem const& problem) {
  if (all.answer[kind].contains(name)) return;
  all.answer[kind][name] = why;
  all.problems.push_back(problem);
}

}  // namespace

Flag only_flag(Flag::Words& names) {
  Flag only = list_flag("--only", "KERNEL,...", "Run these kernels alone", names);
  for (auto const& kernel : all_kernels()) only.choices.push_back(kernel->about().name);
  only.take = [&names, take = only.take, known = only.choices](Flag::Words const& words) {
    take(words);
    for (auto& name : names) {
      name = io::lower_case(name);
      if (std::find(known.begin(), known.end(), name) == known.end())
        throw InputError(
            fmt::format("there is no kernel '{}'; they are {}", io::excerpt(name), fmt::join(known, ", ")));
    }
  };
  return only;
}

std::vector<std::unique_ptr<Kernel>> suite_kernels(Job const& job, Flag::Words const& only, Outcome& all) {
  std::vector<std::unique_ptr<Kernel>> chosen;
  for (auto& kernel : all_kernels()) {
    std::string const name = kernel->about().name;
    if (only.empty() ? kernel->needs_several_ranks() && job.context.ranks.size() == 1
                     : std::find(only.begin(), only.end(), name) == only.end())
      continue;
    if (!kernel->unavailable().empty()) {
      note_skipped(all, name, kernel->unavailable());
      continue;
    }
    kernel->in_suite = true;
    chosen.push_back(std::move(kernel));
  }
  return chosen;
}

void note_skipped(Outcome& all, std::string const& name, std::string const& why) {
  note(all, "skipped", name, why, {done, fmt::format("skipped {}: {}", name, why)});
}

bool attempt(Job const& job, std::string const& name, Outcome& all, std::function<void()> const& work) {
  try {
    work();
    return true;
  } catch (runtime::TooLarge const& error) {
    note_skipped(all, name, error.what());
  } catch (std::exception const& error) {
    // The ranks agree on granary's own errors. After any other, some may still be inside the kernel.
    if (job.context.ranks.size() > 1 && dynamic_cast<ResourceError const*>(&error) == nullptr) throw;
    note(all, "failed", name, error.what(), {impossible, fmt::format("{} failed: {}", name, error.what())});
  }
  return false;
}

}  // namespace granary::app
