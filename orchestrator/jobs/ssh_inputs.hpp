#pragma once

#include "record/experiment.hpp"
#include "ssh/message.hpp"

namespace ablab {

/// The user's files that an experiment names. Small ones beside it travel to each host. The others
/// in the home folder must be there already, perhaps under another home.
class RemoteInputs {
public:
  /// The experiment has no placeholder for its folder.
  explicit RemoteInputs(Experiment experiment);

  /// As ssh::Message::places.
  const Options& places() const { return m_places; }
  /// Adds the files, and an experiment.yaml for a host that has found the places.
  void add_to(ssh::Message& request, const Options& found) const;

private:
  bool try_to_enclose(const fs::path& path);

  Experiment m_experiment;
  ssh::Message m_parcel;
  /// By path, its place in the parcel.
  Options m_enclosed;
  Options m_places;
};

}  // namespace ablab
