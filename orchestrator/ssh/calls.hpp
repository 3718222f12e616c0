#pragma once

#include "base/observer.hpp"
#include "base/text.hpp"
#include "ssh/message.hpp"

namespace ablab::ssh {

/// Throws InputError unless every host is a valid ssh destination and appears only once.
void check_hosts(const Strings& hosts);

struct Call {
  std::string host;
  /// The file that holds the encoded request.
  fs::path request;
  /// Called as soon as the reply arrives.
  std::function<void(const Message&)> on_reply;
  /// Why no reply came, with advice for the user; empty on success.
  std::string failure;
};

/// Makes all calls at once through the user's own ssh, and shows the hosts' progress meanwhile. A
/// call whose connection fails is retried a few times.
void make_calls(std::vector<Call>& calls, Observer& observer);

}  // namespace ablab::ssh
