// The parameters of a minimum in an answer, and as tables. Formula fits and amplitude fits share them.
#pragma once

#include <granary/index.hpp>
#include <granary/minimize.hpp>
#include <span>

#include "apps/text/answer_text.hpp"

namespace granary::app {

/// Of the parameter with this number.
Json parameter_json(minimize::Parameter const& given, minimize::Result const& result, std::size_t number);
/// Of n parameters, by rows. That of over 256 is left to the output files.
void add_covariance(Json& answer, Index n, std::span<double const> covariance);

/// A warning for each of an answer's parameters that ended on its limit.
std::vector<std::string> limit_warnings(Json const& answer);

/// The table of an answer's parameters, after an empty line; nothing if it has none.
std::string parameters_text(Json const& answer);
/// For the report: names with a value and errors each.
Table estimates_table(std::string const& title, Json const& estimates);

}  // namespace granary::app
