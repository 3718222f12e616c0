// The HTML report, as Chromium lays it out.
#include <fmt/format.h>

#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// The report forbids scripts, so a page around it does the looking.
constexpr const char* k_inspector = R"(<iframe src="report.html" width="1100" height="800"></iframe>
<iframe src="report.html" width="400" height="800"></iframe>
<script>
onload = () => {
  const page = document.querySelector('iframe').contentDocument;
  const box = (selector) => page.querySelector(selector).getBoundingClientRect();
  const shade = (colour) => Number(colour.match(/\d+/)[0]);
  const style = getComputedStyle(page.body);
  document.body.textContent = JSON.stringify({
    paper: shade(style.backgroundColor), ink: shade(style.color),
    title: page.querySelector('h1').textContent.startsWith('<img src=x>&amp;: '),
    subject: page.body.textContent.includes('</svg><script>x()<\/script> (#5)'),
    foreign: page.querySelectorAll('script, img, link, iframe').length,
    overflow: Math.max(...[...document.querySelectorAll('iframe')].map(({contentDocument: one}) => {
      one.querySelectorAll('details').forEach((part) => part.open = true);
      return one.documentElement.scrollWidth - one.documentElement.clientWidth;
    })),
    left_of_margin: box('.forest .delta').right < box('.forest .margin').left,
    pairs: page.querySelectorAll('.pair').length,
    steps: page.querySelectorAll('.trail tr').length});
};
</script>)";

}  // namespace

TEST_CASE("the page shows the plot and the samples and the trail in light and dark") {
  if (!find_program("chromium")) {
    WARN("SKIPPED: chromium is not installed");
    return;
  }
  const Subject subject;
  subject.put("rate", "rate=80\n", "</svg><script>x()</script> (#5)");
  subject.put("later", "x");
  const Json result = subject
                          .call("bisect", {"--good", subject.first, "--bad", "main", "--set",
                                           "name='<img src=x>&amp;'"})
                          .json();
  subject.write("report.html", subject.read(subject.last_result() + "/report.html"));
  subject.write("inspector.html", k_inspector);
  for (const bool dark : {false, true}) {
    Strings words = split_words(
        "chromium --headless --no-sandbox --disable-gpu --no-first-run --disable-sync "
        "--disable-background-networking --disable-component-update --disable-dev-shm-usage "
        "--allow-file-access-from-files --dump-dom");
    append(words, {"--user-data-dir=" + subject.path("profile").string(),
                   fmt::format("--blink-settings=preferredColorScheme={}", dark ? 0 : 1),
                   "file://" + subject.path("inspector.html").string()});
    const Reply reply = subject.run_program(words);
    INFO(reply.out << reply.err);
    const Json seen = Json::parse(search(reply.out, R"(<body>(\{.*\}))").at(1));
    CHECK((seen["paper"] < 50) == dark);
    CHECK((seen["ink"] > 200) == dark);
    CHECK(seen["title"] == true);
    CHECK(seen["subject"] == true);
    CHECK(seen["foreign"] == 0);
    CHECK(seen["overflow"] == 0);
    CHECK(seen["left_of_margin"] == true);
    CHECK(seen["pairs"] == result["rows"][0]["pairs"]);
    CHECK(seen["steps"] == result["steps"].size());
  }
}

}  // namespace ablab::test
