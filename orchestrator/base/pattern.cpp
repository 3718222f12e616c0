// Boost.Regex, because libstdc++'s std::regex overflows the stack on long program output.
#include <boost/regex.hpp>
#include <map>

#include "base/text.hpp"

namespace ablab {
namespace {

const boost::regex& compiled(const std::string& pattern) {
  static std::map<std::string, boost::regex> known;
  return known.try_emplace(pattern, pattern, boost::regex::perl | boost::regex::no_mod_s)
      .first->second;
}

}  // namespace

Strings search(const std::string& text, const std::string& pattern) {
  boost::smatch match;
  if (!boost::regex_search(text, match, compiled(pattern))) {
    return {};
  }
  return {match.begin(), match.end()};
}

std::vector<Strings> search_all(const std::string& text, const std::string& pattern) {
  std::vector<Strings> matches;
  for (boost::sregex_iterator match(text.begin(), text.end(), compiled(pattern));
       match != boost::sregex_iterator(); ++match) {
    matches.emplace_back(match->begin(), match->end());
  }
  return matches;
}

std::string literal_pattern(const std::string& text) {
  return replace_pattern(text, R"([.^$|()\[\]{}*+?\\])", R"(\\$&)");
}

std::vector<Capture> find_captures(const std::string& text, const std::string& pattern,
                                   const char* label) {
  const auto offset = [&](auto place) { return static_cast<size_t>(place - text.begin()); };
  std::vector<Capture> captures;
  for (boost::sregex_iterator match(text.begin(), text.end(), compiled(pattern));
       match != boost::sregex_iterator(); ++match) {
    const auto& named = (*match)[label];
    if (const auto& group = (*match)[&named == &(*match)[1] ? 2 : 1]; group.matched) {
      captures.push_back({offset((*match)[0].first), offset(group.first), offset(group.second),
                          offset((*match)[0].second), named.str()});
    }
  }
  return captures;
}

std::string replace_pattern(const std::string& text, const std::string& pattern,
                            const std::string& replacement) {
  return boost::regex_replace(text, compiled(pattern), replacement);
}

std::string without_colours(const std::string& text) {
  return replace_pattern(text, R"(\x1b\[[0-9;]*[A-Za-z])", "");
}

}  // namespace ablab
