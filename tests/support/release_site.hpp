#pragma once

#include "support/sandbox.hpp"

namespace ablab::test {

/// Serves the sandbox's folder site/ on the loopback address, and logs each request to site.log.
/// While site/drops exists, it drops every connection after 100 bytes of a file.
class ReleaseSite {
public:
  explicit ReleaseSite(const Sandbox& box);

  const std::string& url() const { return m_url; }
  /// Packs the folder as upstream does: a zip with build/bin, or a tar.gz with one top folder.
  void publish(const std::string& tag, const std::string& folder, const std::string& ending) const;

private:
  const Sandbox& m_box;
  std::string m_url;
  Child m_server;
};

}  // namespace ablab::test
