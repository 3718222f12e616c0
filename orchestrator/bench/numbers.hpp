#pragma once

#include "exec/process.hpp"

namespace ablab {

/// The first group of the regex's first match, on stdout or else on stderr. Throws BadOutput if
/// there is none, or it is not one whole number. `owner` is such as "metric 'rate'".
double read_number(const std::string& regex, const ProcessResult& finished,
                   const std::string& owner);

}  // namespace ablab
