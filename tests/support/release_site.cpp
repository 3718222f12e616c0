#include "support/release_site.hpp"

#include <fmt/format.h>

namespace ablab::test {
namespace {

constexpr const char* k_site = R"(
import http.server, os, re, sys
sys.stderr = open('../site.log', 'a', 1)
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        path = self.translate_path(self.path)
        if not os.path.isfile(path):
            return super().do_GET()
        data = open(path, 'rb').read()
        start = int(re.search(r'\d+', self.headers.get('Range', '0'))[0])
        self.send_response(206 if start else 200)
        self.send_header('Content-Range', f'bytes {start}-{len(data) - 1}/{len(data)}')
        self.send_header('Content-Length', len(data) - start)
        self.end_headers()
        self.wfile.write(data[start:100] if os.path.exists('drops') else data[start:])
server = http.server.HTTPServer(('127.0.0.1', 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
)";

Command site_command(const Sandbox& box) {
  fs::create_directories(box.path("site"));
  return box.command({"python3", "-c", k_site}, "site");
}

}  // namespace

ReleaseSite::ReleaseSite(const Sandbox& box)
    : m_box(box), m_server(site_command(box), [this](Stream /*stream*/, std::string_view port) {
        m_url = "http://127.0.0.1:" + trim(port);
      }) {
  while (m_url.empty() && m_server.poll(now_s() + 1)) {
  }
}

void ReleaseSite::publish(const std::string& tag, const std::string& folder,
                          const std::string& ending) const {
  const ScratchFolder staged(m_box.path());
  const bool is_zip = ending.ends_with(".zip");
  const fs::path top = is_zip ? "build/bin" : "llama-" + tag;
  fs::create_directories(staged.path() / top);
  fs::copy(m_box.path(folder), staged.path() / top,
           fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  const fs::path archive =
      m_box.path(fmt::format("site/releases/download/{0}/llama-{0}-bin-{1}", tag, ending));
  fs::create_directories(archive.parent_path());
  Command pack = m_box.command({"cmake", "-E", "tar", is_zip ? "cf" : "czf", archive,
                                is_zip ? "--format=zip" : "--format=gnutar", top});
  pack.folder = staged.path();
  output_of(pack);
}

}  // namespace ablab::test
