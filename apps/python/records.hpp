// An outcome's record as Python's own values, from a call or from a file.
#pragma once

#include <pybind11/pybind11.h>

#include "apps/python/arrays.hpp"

namespace granary::python {

pybind11::object value_of(app::Json const& json);
/// Bytes that are not UTF-8 are replaced.
pybind11::list texts_of(std::vector<std::string> const& texts);

/// With the keys answer, warnings, failures, advice, text and json.
pybind11::dict record_of(io::Results const& results, app::Json const& answer, std::string const& text);

/// The same of a result file, and under "datasets" the paths of those that are not part of the record.
pybind11::dict read_record(std::string const& path);

/// Complex numbers have a last axis for their real and imaginary parts; the flag tells of that.
std::pair<Array, bool> read_dataset(std::string const& path, std::string const& dataset);

}  // namespace granary::python
