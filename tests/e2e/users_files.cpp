// What other people's code, other users and ablab itself may do with the user's files.
#include <fmt/format.h>

#include "support/checkout.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// The files below these folders that hold the text.
std::string files_with(const Sandbox& box, const std::string& text) {
  return box.run_program({"grep", "-rlF", text, "cache", "home/.local/state"}).out;
}

bool is_private(const fs::path& folder) {
  return (fs::status(folder).permissions() & (fs::perms::group_all | fs::perms::others_all)) ==
         fs::perms::none;
}

}  // namespace

TEST_CASE("somebody else's code is confined whatever it is called") {
  const UsersCheckout box;
  // An address proves nothing, as anybody can write it.
  const std::string address = GENERATE("ann@invalid", "test@invalid");
  const std::string commit = box.as_stranger(fmt::format(R"(git config user.email {}
echo 'execute_process(COMMAND touch {})' >>CMakeLists.txt; git commit -qam Theirs
git push -q origin HEAD:refs/pull/7/head; git diff HEAD~1 >../theirs.diff; git rev-parse HEAD)",
                                                         address, box.path("written").string()));
  box.shell("git fetch -q origin pull/7/head:theirs");
  for (const std::string& name : Strings{"theirs", commit, "../theirs.diff"}) {
    CHECK(box.review({name}).json()["sandboxed"] == true);
  }
  CHECK(box.call("run", {"--set", "change.apply=pr/7"}).json()["sandboxed"] == true);
  box.git({"checkout", "-q", "theirs"});
  box.write("upstream/rate", "rate=120\n");
  CHECK(box.review().json()["sandboxed"] == true);
  CHECK_FALSE(fs::exists(box.path("written")));

  check_mentions(box.review({"--set", "sandbox.enabled=false"}).err, {"with your rights"});
  CHECK(fs::exists(box.path("written")));
}

TEST_CASE("the user's own branch and the default branch need no sandbox") {
  const UsersCheckout box;
  box.as_stranger("echo rate=50 >rate; git commit -qam Theirs; git push -q");
  box.shell(R"(git checkout -qb topic; echo x >more; git add more; git commit -qm Mine
git pull -q --rebase origin main)");
  CHECK(box.review().json()["sandboxed"] == false);
  CHECK(box.review({"origin/main"}).json()["sandboxed"] == false);
  box.shell("git push -q origin topic; git clone -q -b topic ../origin.git ../laptop");
  CHECK(box.review({}, "laptop").json()["sandboxed"] == false);

  box.as_stranger(
      "echo y >other; git add other; git commit -qm Mail; git format-patch -1 --stdout "
      ">../mail.patch");
  const Reply mailed = box.call("run", {"--allow-unpublished", "--set", "change.apply=mail.patch"});
  CHECK(mailed.json()["sandboxed"] == true);
}

TEST_CASE("somebody else's code sees no untracked file and no private folder") {
  UsersCheckout box;
  const std::string prefix = box.path("home/.local").string();
  const std::string checkout = box.path("upstream").string();
  box.environment.insert({{"CMAKE_PREFIX_PATH", prefix},
                          {"LD_LIBRARY_PATH", checkout + ":" + box.path().string()},
                          {"CARGO_HOME", box.path("home/.cargo").string()}});
  for (const char* file : {"upstream/.env", "upstream/key.h", "home/.local/share/keyrings/login",
                           "home/.cargo/credentials.toml"}) {
    box.write(file, "swordfish\n");
  }
  box.write("home/.local/include/library.h", "a public header\n");
  box.write("theirs/look",
            fmt::format("cat .env key.h {0}/.env {1}/share/keyrings/login {1}/include/library.h "
                        "{1}/../.cargo/credentials.toml # *.h\n",
                        checkout, prefix));
  box.as_stranger(
      R"(echo 'execute_process(COMMAND sh look WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}) # *.h' >>CMakeLists.txt
git add -A; git commit -qm Look; git push -q origin HEAD:refs/pull/7/head)");
  box.write("upstream/code", "an unfinished edit\n");
  CHECK(box.review({"pr/7"}).json()["change"]["uncommitted"].empty());
  box.shell("git fetch -q origin pull/7/head:theirs; git checkout -q theirs");
  CHECK(box.review({"--base", "main"}).json()["change"]["uncommitted"] == Strings{"code"});
  CHECK(files_with(box, "swordfish").empty());
  check_mentions(files_with(box, "a public header"), {"build-with.log"});
}

TEST_CASE("a cmake from pip works in the sandbox") {
  UsersCheckout box;
  const bool is_pipx = GENERATE(false, true);
  const std::string place = is_pipx ? "home/.local/share/pipx/venvs/cmake" : "home/.local";
  if (is_pipx) {
    box.shell("/usr/bin/python3 -m venv --without-pip " + place, "");
  }
  const std::string python =
      is_pipx ? box.path(place + "/bin/python3").string() : "/usr/bin/python3";
  const std::string version = box.shell("/usr/bin/python3 -V | cut -d' ' -f2 | cut -d. -f-2");
  // The script that pip writes only imports the package.
  box.write(fmt::format("{}/lib/python{}/site-packages/pips_cmake.py", place, version),
            fmt::format("import os, sys\nos.execv('{0}', ['{0}'] + sys.argv[1:])\n",
                        find_program("cmake").value().string()));
  box.write(place + "/bin/cmake", fmt::format("#!{}\nimport pips_cmake\n", python));
  box.shell(fmt::format("chmod +x {0}/bin/cmake; [ -e home/.local/bin ] || "
                        "{{ mkdir home/.local/bin; ln -s $PWD/{0}/bin/cmake home/.local/bin; }}",
                        place),
            "");
  box.environment["PATH"] = box.path("home/.local/bin").string() + ":" + box.environment["PATH"];
  CHECK(box.call("run", {"--sandbox"}).rows().at(0)["verdict"] == "better");
}

TEST_CASE("only the untracked files that the build needs are stored and only for their owner") {
  const UsersCheckout box;
  box.put("CMakeLists.txt", box.read("upstream/CMakeLists.txt") + "file(GLOB kernels *.cu)\n");
  box.write("upstream/code",
            "#include \"new.h\"\nadd_subdirectory(extra)\n/* bench, perf.data */\n");
  const Options needed{{"new.h", "#include \"inner.h\"\n"},
                       {"inner.h", ""},
                       {"globbed.cu", ""},
                       {"extra/CMakeLists.txt", "add_library(extra module.c)\n"},
                       {"extra/module.c", ""}};
  for (const auto& [file, content] : needed) {
    box.write("upstream/" + file, content);
  }
  for (const char* file : {".env", "notes.txt", "scratch.c", "out/new.h", "out/probe.cu"}) {
    box.write(std::string("upstream/") + file, "swordfish\n");
  }
  box.write("upstream/bench", "\177ELF swordfish");
  box.write("upstream/perf.data", "swordfish");
  fs::resize_file(box.path("upstream/perf.data"), 400'000'000);

  const Reply reply = box.review();
  Strings expected = transformed(needed, &Options::value_type::first);
  expected.emplace_back("code");
  CHECK(
      std::ranges::is_permutation(reply.json()["change"]["uncommitted"].get<Strings>(), expected));
  check_mentions(reply.warning("uncommitted-left-out"), {"7 uncommitted files", "git add"});
  CHECK(files_with(box, "swordfish").empty());
  CHECK(is_private(reply.json()["path"].get<std::string>()));
  CHECK(is_private(box.path("cache/ablab")));
}

TEST_CASE("a file that is only mentioned is not needed") {
  const UsersCheckout box;
  box.put("README", "");
  box.write("upstream/README", "Put the key in creds.json\n");
  box.write("upstream/code", "// Reads .env\n# Or .netrc\n/* Or\n * key.h */\nbuilt/probe\n");
  for (const char* file :
       {".env", ".netrc", "creds.json", "key.h", "built/CMakeCache.txt", "built/Makefile"}) {
    box.write(std::string("upstream/") + file, "swordfish\n");
  }
  CHECK(box.review().json()["change"]["uncommitted"] == Strings{"README", "code"});
  CHECK(files_with(box, "swordfish").empty());
}

TEST_CASE("an edit on top of somebody else's code brings only sources into the sandbox") {
  const UsersCheckout box;
  box.as_stranger("git commit -q --allow-empty -m Theirs; git push -q origin HEAD:theirs");
  box.shell("git fetch -q; git checkout -q theirs");
  box.write("upstream/code", "#include \"new.h\"\nfopen(\".env\")\n");
  box.write("upstream/new.h", "\n");
  box.write("upstream/.env", "swordfish\n");
  CHECK(box.review().json()["change"]["uncommitted"] == Strings{"code", "new.h"});
  CHECK(files_with(box, "swordfish").empty());
}

TEST_CASE("work in a worktree outlasts another run and cleaning") {
  const Subject subject;
  subject.call("run");
  subject.write("worktrees/e-with/code", "an idea\n");
  subject.write("worktrees/e-without/notes", "a note\n");
  CHECK(subject.call("run").code == 0);
  CHECK(subject.read("worktrees/e-with+/rate") == "rate=120\n");
  subject.ablab({"clean", "clones"});
  check_mentions(subject.ablab({"clean"}).err, {"e-with stays", "e-without stays"});
  CHECK(subject.read("worktrees/e-with/code") == "an idea\n");
  CHECK(subject.read("worktrees/e-without/notes") == "a note\n");
  CHECK_FALSE(fs::exists(subject.path("worktrees/e-with+")));
}

}  // namespace ablab::test
