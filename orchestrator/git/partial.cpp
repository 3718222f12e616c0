#include "git/partial.hpp"

#include "git/trees.hpp"

namespace ablab::git {
namespace {

bool is_partial(const Upstream& upstream) {
  return upstream.local() && upstream.local()->promisor_url();
}

}  // namespace

void provide_trees(Upstream& upstream, const Strings& trees) {
  Strings missing = is_partial(upstream) ? trees : Strings{};
  std::erase_if(missing, [&](const std::string& id) { return has_tree(upstream.clone(), id); });
  upstream.download_objects(missing);
}

void provide_files(Upstream& upstream, const std::string& tree, const Strings& excluded) {
  if (is_partial(upstream)) {
    provide_trees(upstream, {tree});
    const Repository& clone = upstream.clone();
    upstream.download_objects(transformed(
        missing_blobs(clone, without_paths(clone, tree, excluded)), &Entries::value_type::second));
  }
}

}  // namespace ablab::git
