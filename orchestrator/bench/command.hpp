#pragma once

#include "bench/driver.hpp"

namespace ablab {

/// `kind: command`: any program, timed by ablab or read by regular expressions.
std::unique_ptr<Driver> make_command_driver(const Bench& bench);

Options placeholders_of(const Bench& bench, const Arm& arm);

/// Fills in {name} for each of the values, in one pass. Other braces are left alone.
std::string fill_placeholders(const std::string& text, const Options& values);

}  // namespace ablab
