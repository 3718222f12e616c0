#pragma once

#include "record/experiment.hpp"

// A secret is recognised in one place, by its form or by the name beside it, and from then on it is
// hidden by its value.

namespace ablab {

/// Those in ablab's own environment, and in the experiment's variables, options, parameters,
/// arguments and URLs.
Strings secrets_of(const Experiment& experiment = {});

/// Puts <hidden> in the place of each of these, however it is quoted or escaped, and of any other
/// secret that its form gives away.
std::string without_secrets(std::string text, const Strings& secrets);

/// Whether hiding this word would garble ablab's own text, while it names nobody.
bool is_ordinary_word(const std::string& word);

}  // namespace ablab
