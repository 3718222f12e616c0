#pragma once

#include "record/experiment.hpp"
#include "ssh/message.hpp"

namespace ablab {

/// The user's files that an experiment names. Small files in the experiment's folder are sent to
/// each host. A host must already have the other files, at the same absolute path or at the same
/// path relative to the home folder.
class RemoteInputs {
public:
  /// {experiment} must already be expanded in `experiment`.
  explicit RemoteInputs(Experiment experiment);

  /// The paths that each host must locate, in the form of ssh::Message::places.
  const Options& places() const { return m_places; }
  /// Adds the files to send, and an experiment.yaml rewritten with the host's paths from `found`.
  void add_to(ssh::Message& request, const Options& found) const;

private:
  bool try_to_enclose(const fs::path& path);

  Experiment m_experiment;
  ssh::Message m_parcel;
  /// Maps the local path of each file that is sent to its path on the host.
  Options m_enclosed;
  Options m_places;
};

}  // namespace ablab
