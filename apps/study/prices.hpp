// What results cost, at a price for an hour of each file's machine. Prices have no currency.
#pragma once

#include "apps/cli/flag.hpp"
#include "apps/study/study.hpp"
#include "apps/text/table.hpp"

namespace granary::app {

/// The flag --price-per-hour.
Flag prices_flag(std::vector<double>& prices);

/// Of a million times the work in the rate's unit, with all the file's ranks at work. NaN without a price, and for
/// rates of ceilings and links.
double cost_of_work(Study const& study, Comparison const& row, std::size_t file);
/// "million GFLOP" for "GFLOP/s".
std::string priced_work(std::string const& unit);
/// Of one job of a sweep, with pageable copies; NaN for any other rate.
double cost_of_job(Study const& study, Comparison const& row, std::size_t file);
/// How many times as much work the file's machine does as the base for the same money.
double work_for_money(Study const& study, Comparison const& row, std::size_t file);

Table cost_table(Study const& study);

}  // namespace granary::app
