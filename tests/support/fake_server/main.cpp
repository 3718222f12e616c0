// A llama-server with the fault that the variable FAULT names.
#include <fmt/format.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <iostream>

#include "platform/files.hpp"
#include "platform/system.hpp"

namespace ablab::test {
namespace {

namespace asio = boost::asio;

class FakeServer {
public:
  explicit FakeServer(Strings words) : m_words(std::move(words)) {}

  void serve() {
    std::cerr << "loading the model" << std::endl;
    asio::io_context context;
    asio::ip::tcp::acceptor door(context,
                                 {asio::ip::address_v4::loopback(),
                                  static_cast<unsigned short>(std::stoi(value_of("--port")))});
    while (m_fault != "dies-loading") {
      asio::ip::tcp::socket socket = door.accept();
      std::string request;
      const size_t head = asio::read_until(socket, asio::dynamic_buffer(request), "\r\n\r\n");
      const Strings length = search(request, R"(Content-Length: (\d+))");
      const size_t size = head + (length.empty() ? 0 : std::stoul(length[1]));
      asio::read(socket, asio::dynamic_buffer(request),
                 asio::transfer_exactly(size - request.size()));
      if (m_fault == "dies-on-hang-up") {
        asio::read(socket, asio::dynamic_buffer(request));
      }
      const std::string body = answer(split_words(request).at(1), request.substr(head));
      asio::write(socket,
                  asio::buffer(fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n\r\n{}",
                                           m_fault == "unhealthy" ? 503 : 200, body.size(), body)));
    }
  }

private:
  std::string value_of(const std::string& flag) const {
    const auto found = std::ranges::find(m_words, flag);
    return found == m_words.end() ? "" : *std::next(found);
  }

  std::string answer(const std::string& path, const std::string& body) {
    if (path == "/props") {
      return fmt::format(R"({{"model_path": "{}", "build_info": "b{}"}})",
                         m_fault == "other-model" ? "other.gguf" : value_of("-m"),
                         m_fault == "other-build" ? m_requests : 0);
    }
    if (path == "/v1/chat/completions") {
      append_file(environment_value("REQUESTS").value_or("requests"), body);
      sleep_s(std::stod(environment_value("DELAY").value_or("0")));
      return fmt::format(
          R"(data: {{"timings": {{"cache_n": {}, "prompt_n": 10, "prompt_ms": 1, "predicted_n": 3, "predicted_ms": 1}}}})",
          has_text(body, "assistant") && m_fault != "forgets" ? 90 : 0);
    }
    if (path != "/completion") {
      return "{}";
    }
    if (++m_requests == 2 && m_fault == "dies-working") {
      std::abort();
    }
    const fs::path log = environment_value("REQUESTS").value_or("requests");
    append_file(log, body);
    const size_t earlier = split(read_file(log), '\n').size();
    const bool remembers = m_fault == "remembers" && m_requests > 2;
    const std::string drafts =
        m_fault == "drifts" || remembers
            ? fmt::format(R"("draft_n": 100, "draft_n_accepted": {},)", 4 * earlier)
            : "";
    return fmt::format(
        "data: {{\"tokens\": [7, 8, {}]}}\n\ndata: {{\"stop\": true, \"timings\": {{{} "
        "\"cache_n\": {}, "
        "\"prompt_n\": 10, \"prompt_ms\": 10, \"predicted_n\": 3, \"predicted_ms\": {}}}}}\n\n",
        m_fault == "diverges" ? 0 : 9, drafts,
        m_fault == "caches"      ? 4
        : m_fault == "miscounts" ? 1e21
                                 : 0,
        m_fault.empty() ? 30 : (remembers ? 2 : 20));
  }

  Strings m_words;
  std::string m_fault = environment_value("FAULT").value_or("");
  int m_requests = 0;
};

}  // namespace
}  // namespace ablab::test

int main(int count, char** values) {
  try {
    const ablab::Strings words(values, values + count);
    if (!ablab::contains(words, "--port")) {
      return 0;
    }
    ablab::test::FakeServer(words).serve();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
