#include "git/fetch.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/error.hpp"
#include "exec/http.hpp"
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {

TEST_CASE("a fetch from a remote that never answers is given up") {
  const std::string scheme = GENERATE("git", "http", "https");
  // The kernel accepts connections for a listener that never looks at them.
  const int port = free_port();
  const Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<uint16_t>(port));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  REQUIRE(bind(listener.number(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0);
  REQUIRE(listen(listener.number(), 8) == 0);

  setenv("no_proxy", "127.0.0.1", 1);
  const Sandbox box;
  const auto clone = git::Repository::create_bare(box.path("clone"));
  const std::string url = fmt::format("{}://127.0.0.1:{}/upstream.git", scheme, port);
  Observer silent;
  const git::Connection connection{.url = url, .patience_s = 0.2};
  for (const std::string& error :
       {error_of<OperationError>([&] { git::list_refs(clone, connection); }),
        error_of<OperationError>([&] { git::fetch(clone, connection, {"HEAD"}, silent); })}) {
    check_mentions(error, {url, "no answer for", "local clone"});
  }
}

}  // namespace ablab::test
