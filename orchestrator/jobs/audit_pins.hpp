#pragma once

#include "git/upstream.hpp"
#include "jobs/audit.hpp"

namespace ablab {

/// Checks the commits of stored results against their upstreams, and caches each answer.
class PinAuditor {
public:
  PinAuditor(const AuditRequest& request, const Workspace& workspace);

  Warnings audit(const Result& result);
  /// Lists what could not be checked. Throws InputError if no upstream has a requested commit.
  Strings limits() const;

private:
  struct Origins {
    /// Each arm's upstream URL; empty for a prebuilt arm.
    Strings urls;
    Strings excluded;
  };

  static Origins read_origins(const Result& result);
  void recheck(const std::string& url, const Pin& stored, Warnings& problems);
  void look_for(const std::string& fix, bool wanted, const Run& run, const Origins& origins,
                Warnings& problems);

  const AuditRequest& m_request;
  git::Upstreams m_upstreams;
  std::map<Strings, Pin> m_located;
  std::map<Strings, std::optional<git::CommitRange>> m_fixes;
  std::map<Strings, bool> m_contained;
  Strings m_limits;
};

}  // namespace ablab
