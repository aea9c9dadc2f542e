// `granary fit -i FILE --model FORMULA`
#pragma once

#include "apps/job/outcome.hpp"
#include "apps/job/table_flags.hpp"
#include "apps/kernels/fit/parameter_flags.hpp"
#include "core/fit/host/driver.hpp"
#include "io/fit/fit_file.hpp"

namespace granary::app {

/// The flags that describe a formula's fit.
class FormulaFit {
 public:
  Flags flags();
  [[nodiscard]] bool is_described() const;

  using Reader = std::function<io::FitFile(io::FitFileOptions)>;
  /// The data with their model, before the points are chosen. `reader` puts them in that place.
  [[nodiscard]] io::FitFile read(Job const& job, Reader const& reader, runtime::Place place,
                                 std::optional<std::string> const& functions) const;
  /// Collective.
  [[nodiscard]] Outcome solve(Job const& job, std::shared_ptr<io::FitFile> const& file) const;

 private:
  [[nodiscard]] io::FitFileOptions file_options() const;
  void set_model(io::FitFile& file, std::optional<std::string> const& formula) const;

  std::optional<std::string> model_, statistic_;
  ParameterFlags parameters_;
  TableFlags table_;
  Flag::Words columns_, variables_, ranges_;
  bool integrates_ = false, skips_missing_ = false, is_calibrated_ = false, wants_minos_ = false;
};

/// Throws InputError unless the chosen points suit the statistic. It gives counts their errors for chi2.
void prepare_data(io::FitFile& file);

Outcome single_fit_outcome(Job const& job, std::shared_ptr<io::FitFile> const& file, fit::Run const& run);

}  // namespace granary::app
