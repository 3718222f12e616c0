#include "git/partial.hpp"

#include <fmt/format.h>

#include "git/plumbing.hpp"
#include "git/trees.hpp"

namespace ablab::git {
namespace {

bool is_partial(const Upstream& upstream) {
  return upstream.local() && upstream.local()->promisor_url();
}

void fetch_objects(const Upstream& upstream, const Strings& ids) {
  if (ids.empty()) {
    return;
  }
  const std::string url = upstream.local().value().promisor_url().value();
  const fs::path folder = upstream.clone().git_folder();
  const ScratchFolder scratch(folder / "scratch");
  Strings argv = split_words(
      "-c remote.promisor.promisor=true -c fetch.negotiationAlgorithm=noop fetch promisor "
      "--no-auto-gc --no-tags --no-write-fetch-head --filter=blob:none --stdin");
  argv.insert(argv.begin(), {"-c", "remote.promisor.url=" + url});
  Command command = git_command(
      folder, argv, folder,
      inherit(split_words("HOME SSH_AUTH_SOCK http_proxy https_proxy HTTPS_PROXY no_proxy")));
  command.input = scratch.path() / "ids";
  write_file(command.input, join(ids, "\n"));
  const ProcessResult fetched = run(command);
  expect_room(folder);
  if (!fetched.ok()) {
    throw OperationError(fmt::format(
        "the clone is partial, and what it lacks cannot be fetched from {}:\n{}Check the "
        "network, or check that commit out there once.",
        label_of(url), indented_tail(replace_all(fetched.err, url, label_of(url)), 5)));
  }
}

}  // namespace

void provide_trees(Upstream& upstream, const Strings& trees) {
  Strings missing = is_partial(upstream) ? trees : Strings{};
  std::erase_if(missing, [&](const std::string& id) { return has_tree(upstream.clone(), id); });
  fetch_objects(upstream, missing);
}

void provide_files(Upstream& upstream, const std::string& tree, const Strings& excluded) {
  if (is_partial(upstream)) {
    provide_trees(upstream, {tree});
    const Repository& clone = upstream.clone();
    fetch_objects(upstream, transformed(missing_blobs(clone, without_paths(clone, tree, excluded)),
                                        &Entries::value_type::second));
  }
}

}  // namespace ablab::git
