#include <fmt/format.h>

#include "support/release_site.hpp"
#include "support/releases.hpp"

namespace ablab::test {
namespace {

/// Builds b10 to b30 of a stand-in server. From b20 on, it has fewer layers on the GPU, forgets
/// prompts and is slow. It spells two flags in a new way from b15, and its archive changes at b17
/// and b24.
struct FakeReleases {
  Sandbox box;
  ReleaseSite site{box};

  FakeReleases() {
    box.write("my.gguf", "GGUF");
    box.environment["REQUESTS"] = box.path("requests").string();
    for (const int build : {10, 12, 13, 15, 17, 18, 21, 22, 24, 27, 28, 30}) {
      publish(build, "");
    }
  }

  void publish(int build, const std::string& first_line) const {
    const bool is_slow = build >= 20;
    box.write_script(
        "fake/llama-server",
        fmt::format(R"(
[ "$1" != --help ] || {{ printf '%s\n' {1}; exit; }}
case " $* " in *' {2} '*) echo 'error: invalid argument: {2}' >&2; exit 1;; *--port*) ;; *) exit;; esac
{3}
echo "b{0} $LLAMA_ARG_THREADS $*" >> {4}
echo 'load_tensors: offloaded {5}/33 layers to GPU' >&2
DELAY={6} FAULT={7} exec {8} "$@"
)",
                    build,
                    build < 15 ? "'-fa, --flash-attn  enable' '--draft-max N'"
                               : "'-fa, --flash-attn [on|off]' '--spec-draft-n-max N'",
                    build < 15 ? "--fit" : "--draft-max", first_line, box.path("loads").string(),
                    is_slow ? 20 : 33, is_slow ? 0.04 : 0.01, is_slow ? "forgets" : "none",
                    ABLAB_FAKE_SERVER));
    site.publish(fmt::format("b{}", build), "fake",
                 build < 17 ? "rocm-6.4-x64.zip"
                            : (build < 24 ? "rocm-6.4-x64.tar.gz" : "rocm-7.2-x64.tar.gz"));
  }

  Reply ablab(Strings words, const std::string& flags = "") const {
    append(words, {"--url", site.url(), "--releases", "rocm-7.2-x64", "--", "llama-server"});
    append(words,
           split_words("-m my.gguf --port 8080 -np 1 --temp 0.7 -fa on --draft-max 4 " + flags));
    return box.ablab(words);
  }
};

const Strings k_bisect_releases = split_words("bisect --good b10 --bad b30");

Strings with_words(Strings words, const std::string& more) {
  append(words, split_words(more));
  return words;
}

}  // namespace

TEST_CASE("a server line is bisected over releases with gaps and renamed assets and flags") {
  FakeReleases fake;
  fake.box.environment["LLAMA_ARG_THREADS"] = "3";
  // A build that fails once is tried again.
  fake.publish(21, fmt::format("! mkdir {} || exit 1", fake.box.path("failed").string()));
  const Reply reply = fake.ablab(with_words(k_bisect_releases, "--format json"), "--api-key k3y");
  const Json json = reply.json();
  CHECK_FALSE(
      has_text(reply.out + fake.box.ablab({"report", "last", "--format", "markdown"}).out, "k3y"));
  CHECK(json["last_good"] == "b18");
  CHECK(json["first_bad"] == "b21");
  CHECK(json["placement"]["b18"]["layers_offloaded"] == 33);
  CHECK(json["placement"]["b21"]["layers_offloaded"] == 20);
  check_mentions(json["from_source"], {"--good b18 --bad b21 -- llama-server -m my.gguf"});
  check_mentions(reply.err, {"127.0.0.1", "steps and", "'b10' spells a flag"});

  const std::string loads = fake.box.read("loads");
  check_mentions(loads, {"b10 3 -m " + fake.box.path("my.gguf").string() +
                             " -np 1 --temp 0.7 -fa --draft-max 4 --api-key k3y --host",
                         "--temp 0.7 -fa on --spec-draft-n-max 4 --api-key k3y --host"});
  CHECK_FALSE(has_text(loads, "--port 8080\n"));
  CHECK(search(fake.box.read("requests"), "temperature|seed|cache_prompt|ignore_eos").empty());

  const std::string text = fake.box.ablab({"report", "last"}).out;
  check_mentions(text, {"one of 3 commits", "First bad build: b21; last good: b18",
                        "layers on the GPU 33 → 20", "cache hits in the follow-up 90% → 0%",
                        "LLAMA_ARG_THREADS=3 llama-server -m my.gguf", "| Speedup"});
}

TEST_CASE("a bisection of releases names what is wrong and resumes with all its loads") {
  FakeReleases fake;
  const Reply unknown = fake.ablab(split_words("bisect --good b11 --bad b30"));
  CHECK(unknown.code == 2);
  check_mentions(unknown.err, {"there is no release b11"});
  check_mentions(
      fake.box.ablab(with_words(k_bisect_releases, "--releases {tag} -- numactl llama-server")).err,
      {"Put 'numactl' before 'ablab'"});

  // One of the builds around the culprit is damaged, and the other will not start.
  const std::string damaged = "site/releases/download/b18/llama-b18-bin-rocm-6.4-x64.tar.gz";
  const std::string whole = fake.box.read(damaged);
  std::string wrong_checksum = whole;
  wrong_checksum[whole.size() - 6] ^= 1;
  fake.box.write(damaged, wrong_checksum);
  fake.publish(21, fmt::format("[ -e {} ] || {{ echo 'out of memory' >&2; exit 1; }}",
                               fake.box.path("mended").string()));
  const Reply hidden = fake.ablab(with_words(k_bisect_releases, "--format json"));
  CHECK(hidden.json()["last_good"] == "b17");
  CHECK(hidden.json()["first_bad"] == "b22");
  check_mentions(hidden.err, {"cannot unpack", "never got healthy"});

  check_mentions(fake.box.ablab({"report", "last"}).out, {"b22 (or b", "could not be run"});

  // A failed attempt in between must not hide the stored loads from --resume.
  const Reply refused = fake.ablab(k_bisect_releases, "--fit");
  CHECK(refused.code == 1);
  check_mentions(refused.err, {"'b10'", "--fit", "does not take that flag"});

  fake.box.write(damaged, whole);
  fake.box.write("mended", "");
  const Json resumed = fake.ablab(with_words(k_bisect_releases, "--format json --resume")).json();
  CHECK(resumed["last_good"] == "b18");
  CHECK(resumed["first_bad"] == "b21");
  for (const Json& step : hidden.json()["steps"].get<std::vector<Json>>()) {
    CHECK((step["reading"].is_null() || contains(resumed["steps"], step)));
  }
}

TEST_CASE("a download goes on where it broke off and the user's own request is sent") {
  FakeReleases fake;
  fake.box.write("mine.json",
                 "\xef\xbb\xbf"
                 R"({"messages": [{"role": "user", "content": "Ahoy"}], "top_k": 7})");
  const Strings review =
      split_words("review b18..b21 --request mine.json --format json --set measure.max_pairs=6");
  fake.box.write("site/drops", "");
  const Reply broken = fake.ablab(review);
  CHECK(broken.code == 1);
  check_mentions(broken.err, {"cannot download", "llama-b18"});

  fs::remove(fake.box.path("site/drops"));
  const Reply reply = fake.ablab(review);
  REQUIRE(reply.rows().size() == 2);
  CHECK(reply.rows()[0]["metric"] == "mine");
  CHECK(reply.rows()[0]["verdict"] == "worse");
  CHECK(reply.rows()[1]["metric"] == "mine first token");
  check_mentions(fake.box.read("site.log"), {R"(llama-b18-bin-rocm-6.4-x64.tar.gz HTTP/1.1" 206)"});
  check_mentions(fake.box.read("requests"), {"Ahoy", R"("top_k":7)"});

  const std::string log = fake.box.read("site.log");
  CHECK(fake.ablab(review).code == 0);
  CHECK(fake.box.read("site.log") == log);
}

TEST_CASE("an archive cannot unpack outside its folder") {
  const Sandbox box;
  const std::string entries = GENERATE("add('../../../../../escaped')", "add(outside + '/escaped')",
                                       "add('out', tarfile.SYMTYPE, outside); add('out/escaped')",
                                       "add('llama-server', tarfile.SYMTYPE, '/bin/true')",
                                       "add('llama-server', tarfile.LNKTYPE, '/bin/true')");
  output_of(box.command({"python3", "-c",
                         R"(
import os, tarfile
outside = os.getcwd()
def add(name, kind=tarfile.REGTYPE, target=''):
    info = tarfile.TarInfo(name); info.type = kind; info.linkname = target
    archive.addfile(info)
with tarfile.open('b1.tar.gz', 'w:gz') as archive: )" +
                             entries}));
  const Reply reply =
      box.ablab(split_words("review b1..b2 --releases {tag}.tar.gz -- llama-server"));
  CHECK(reply.code == 1);
  check_mentions(reply.err, {"cannot unpack"});
  CHECK(std::ranges::none_of(fs::recursive_directory_iterator(box.path()), [](const auto& entry) {
    return entry.path().filename() == "escaped";
  }));
}

TEST_CASE("real releases run a user's lines", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  Sandbox box;
  fs::create_directory_symlink(folders.front(), box.path("b1"));
  fs::create_directory_symlink(folders.back(), box.path("b2"));
  const auto review = [&](const std::string& line) {
    return box.ablab(
        split_words("review b1..b2 --releases ./{tag} --format json --set measure.min_pairs=2 "
                    "--set measure.max_pairs=2 -- " +
                    line));
  };
  const Reply server = review(
      "llama-server -m synthetic/tiny-q4_0 -c 512 -np 2 -t 1 -fa on --temp 0.7 --api-key "
      "sesame-1234");
  CHECK(transformed(server.rows(), [](const Json& row) {
          return row["metric"].get<std::string>();
        }) == Strings{"chat", "long prompt", "follow-up", "2 clients"});
  const Json placements = server.json()["placement"];
  for (const Json& placement : placements) {
    CHECK(placement["context_size"] == 512);
    CHECK(placement["defaults"]["temperature"] == 0.7);
    CHECK(placement["buffers"]["CPU KV"] > 0);
    CHECK(placement["follow_up_cached"] > 0.4);
  }
  CHECK(placements.size() == 2);
  CHECK_FALSE(has_text(server.out + server.err, "sesame"));

  box.environment["LLAMA_ARG_MODEL_DRAFT"] = "draft.gguf";
  check_mentions(review("llama-server").err, {"'b2' does not read LLAMA_ARG_MODEL_DRAFT"});
  box.environment.erase("LLAMA_ARG_MODEL_DRAFT");

  const Reply bench =
      review("llama-bench -m synthetic/tiny-q4_0 -p 0 -n 4-8*2 -t 1 -r 9 -ub 16,32");
  REQUIRE(bench.rows().size() == 4);
  CHECK(bench.rows()[3]["test"] == "tg8");
  CHECK(bench.rows()[3]["params"] == Json{{"threads", 1}, {"ub", 32}});
}

}  // namespace ablab::test
