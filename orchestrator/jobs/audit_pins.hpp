#pragma once

#include "git/upstream.hpp"
#include "jobs/audit.hpp"

namespace ablab {

/// Asks the upstreams of stored results about their commits, each question once.
class PinAuditor {
public:
  PinAuditor(const AuditRequest& request, const Workspace& workspace);

  Warnings audit(const Result& result);
  /// What could not be checked. Throws InputError for a fix that no upstream knew.
  Strings limits() const;

private:
  struct Origins {
    /// By arm; empty for a prebuilt one.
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
