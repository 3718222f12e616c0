#pragma once

#include <functional>
#include <optional>
#include <string>

// Just enough HTTP to talk to a child on the loopback address.

namespace ablab {

/// A port that was free a moment ago.
int free_port();

struct HttpReply {
  unsigned status = 0;
  std::string body;
};

class Child;

/// Takes the body so far, and the time since the request began.
using BodyHandler = std::function<void(const std::string& body, double elapsed_s)>;

struct HttpRequest {
  const Child& server;
  int port = 0;
  std::string path;
  /// JSON to post; empty for a GET.
  std::string body;
  /// Called while waiting, about every 20 ms. False gives the request up.
  std::function<bool()> keep_waiting;
  /// Called whenever more has come. May be empty.
  BodyHandler on_body;
};

/// Nothing if the connection fails, or the request is given up.
std::optional<HttpReply> exchange(const HttpRequest& request);

}  // namespace ablab
