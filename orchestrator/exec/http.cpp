#include "exec/http.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <deque>

#include "exec/process.hpp"

namespace ablab {
namespace {

namespace http = boost::beast::http;
using Tcp = boost::asio::ip::tcp;

constexpr uint64_t k_max_body_bytes = uint64_t{64} << 20U;

Tcp::endpoint loopback(int port) {
  return {boost::asio::ip::address_v4::loopback(), static_cast<unsigned short>(port)};
}

class Connection {
public:
  Connection(boost::asio::io_context& context, const HttpRequests& requests,
             const std::string& body)
      : m_socket(context),
        m_message(body.empty() ? http::verb::get : http::verb::post, requests.path, 11, body) {
    m_message.set(http::field::host, "127.0.0.1");
    m_message.set(http::field::content_type, "application/json");
    if (!requests.api_key.empty()) {
      m_message.set(http::field::authorization, "Bearer " + requests.api_key);
    }
    m_message.keep_alive(false);
    m_message.prepare_payload();
    m_parser.body_limit(k_max_body_bytes);
    const int descriptor = Tcp::socket(context, Tcp::v4()).release();
    requests.server.share_network(descriptor);
    m_socket.assign(Tcp::v4(), descriptor);
  }

  void start(int port) {
    m_start_s = now_s();
    m_socket.async_connect(loopback(port), [this](const boost::system::error_code& error) {
      if (!error) {
        http::async_write(m_socket, m_message, std::bind_front(&Connection::read_on, this));
      }
    });
  }

  /// The reply's status is 0 until the reply is complete.
  const HttpReply& reply() const { return m_reply; }

private:
  void read_on(const boost::system::error_code& error, size_t /*bytes*/) {
    m_reply.elapsed_s = now_s() - m_start_s;
    if (m_reply.first_event_s == 0 && has_text(m_parser.get().body(), "data: ")) {
      m_reply.first_event_s = m_reply.elapsed_s;
    }
    if (m_parser.is_done()) {
      m_reply.status = m_parser.get().result_int();
      m_reply.body = std::move(m_parser.get().body());
    } else if (!error) {
      http::async_read_some(m_socket, m_buffer, m_parser,
                            std::bind_front(&Connection::read_on, this));
    }
  }

  Tcp::socket m_socket;
  http::request<http::string_body> m_message;
  boost::beast::flat_buffer m_buffer;
  http::response_parser<http::string_body> m_parser;
  HttpReply m_reply;
  double m_start_s = 0;
};

}  // namespace

int free_port() {
  boost::asio::io_context context;
  return Tcp::acceptor(context, loopback(0), false).local_endpoint().port();
}

std::vector<HttpReply> exchange(const HttpRequests& requests) {
  boost::asio::io_context context;
  std::deque<Connection> connections;
  for (const std::string& body : requests.bodies) {
    connections.emplace_back(context, requests, body);
  }
  for (Connection& connection : connections) {
    connection.start(requests.port);
  }
  while (!context.stopped() && requests.keep_waiting()) {
    context.run_for(std::chrono::milliseconds(20));
  }
  const std::vector<HttpReply> replies = transformed(connections, &Connection::reply);
  return std::ranges::count(replies, 0U, &HttpReply::status) > 0 ? std::vector<HttpReply>{}
                                                                 : replies;
}

}  // namespace ablab
