#include "apps/job/profile.hpp"

#include "apps/text/table.hpp"
#include "core/runtime/host/profiler.hpp"
#include "io/results/output_file.hpp"

namespace granary::app {

void write_profile(runtime::Ranks const& ranks, std::string const& path) {
  auto const entries = runtime::Profiler::entries();
  double total = 0;
  for (auto const& entry : entries) total += entry.seconds;
  std::string own;
  for (auto const& entry : entries)
    own += csv_line({std::to_string(ranks.rank()), entry.kind, entry.label, std::to_string(entry.calls),
                     exact_text(entry.seconds), exact_text(entry.seconds / total),
                     entry.kind == "transfer" ? exact_text(entry.bytes) : ""});
  std::string text = csv_line({"rank", "kind", "label", "calls", "seconds", "share", "bytes"});
  for (auto const& rows : ranks.gather(own)) text += rows;
  ranks.together([&] {
    if (ranks.is_root()) io::write_text_file(path, text);
  });
}

}  // namespace granary::app
