#pragma once

#include "record/experiment.hpp"

// A secret is recognised by its form or by the name beside it, and its value is then hidden
// wherever it appears. A secret with an ordinary form and an ordinary name is not detected.

namespace ablab {

/// The secrets in ablab's own environment, and in the experiment's variables, options, parameters,
/// arguments and URLs.
Strings secrets_of(const Experiment& experiment = {});

/// Replaces each of the `secrets` with <hidden>, however it is quoted or escaped. It also hides
/// anything else that has the form of a secret.
std::string without_secrets(std::string text, const Strings& secrets);

/// Whether the word is too common to be private, so that hiding it would only garble reports.
bool is_ordinary_word(const std::string& word);

/// Hides the argument of llama.cpp's key flags, such as --api-key, however short the key is.
Strings without_keys(Strings words);

}  // namespace ablab
