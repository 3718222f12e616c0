#include "exec/http.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include "exec/process.hpp"

namespace ablab {
namespace {

namespace http = boost::beast::http;
using Tcp = boost::asio::ip::tcp;

constexpr uint64_t k_max_body_bytes = uint64_t{64} << 20U;

Tcp::endpoint loopback(int port) {
  return {boost::asio::ip::address_v4::loopback(), static_cast<unsigned short>(port)};
}

}  // namespace

int free_port() {
  boost::asio::io_context context;
  return Tcp::acceptor(context, loopback(0), false).local_endpoint().port();
}

std::optional<HttpReply> exchange(const HttpRequest& request) {
  http::request<http::string_body> message(
      request.body.empty() ? http::verb::get : http::verb::post, request.path, 11, request.body);
  message.set(http::field::host, "127.0.0.1");
  message.set(http::field::content_type, "application/json");
  message.keep_alive(false);
  message.prepare_payload();
  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  parser.body_limit(k_max_body_bytes);

  boost::asio::io_context context;
  Tcp::socket unopened(context, Tcp::v4());
  const int descriptor = unopened.release();
  request.server.share_network(descriptor);
  Tcp::socket socket(context, Tcp::v4(), descriptor);
  const double start_s = now_s();
  std::optional<boost::system::error_code> outcome;
  const auto note = [&](const boost::system::error_code& error, size_t /*bytes*/ = 0) {
    outcome = error;
  };
  const auto succeeds = [&] {
    context.restart();
    while (!outcome && request.keep_waiting()) {
      context.run_for(std::chrono::milliseconds(20));
    }
    const auto error = std::exchange(outcome, std::nullopt);
    return error && !*error;
  };

  socket.async_connect(loopback(request.port), note);
  if (!succeeds()) {
    return std::nullopt;
  }
  http::async_write(socket, message, note);
  bool alive = succeeds();
  while (alive && !parser.is_done()) {
    http::async_read_some(socket, buffer, parser, note);
    alive = succeeds();
    if (request.on_body) {
      request.on_body(parser.get().body(), now_s() - start_s);
    }
  }
  return alive
             ? std::optional<HttpReply>({parser.get().result_int(), std::move(parser.get().body())})
             : std::nullopt;
}

}  // namespace ablab
