#pragma once

#include "base/observer.hpp"
#include "base/text.hpp"
#include "ssh/message.hpp"

namespace ablab::ssh {

/// Throws InputError unless each is a destination of ssh, and none comes twice.
void check_hosts(const Strings& hosts);

struct Call {
  std::string host;
  /// Holds the encoded request.
  fs::path request;
  /// Takes the reply as soon as it has come.
  std::function<void(const Message&)> on_reply;
  /// Why there was none, with the next step.
  std::string failure;
};

/// Makes all calls at the same time, through the user's own ssh, and shows what the hosts say
/// meanwhile. A call whose connection fails is repeated a few times.
void make_calls(std::vector<Call>& calls, Observer& observer);

}  // namespace ablab::ssh
