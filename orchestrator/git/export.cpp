#include "git/export.hpp"

#include "git/libgit2.hpp"

namespace ablab::git {

void export_commit(const Repository& from, const std::string& commit,
                   const std::string& visible_tree, const Repository& to) {
  const std::string action = "copy the sources for the jobs";
  const auto pack = get(action, git_packbuilder_new, from.handle());
  const git_oid visible = to_oid(visible_tree);
  check(git_packbuilder_insert_tree(pack.get(), &visible), action);

  const std::string tree = from.commit(commit).tree;
  for (const git_oid& id : {to_oid(commit), to_oid(tree)}) {
    check(git_packbuilder_insert(pack.get(), &id, nullptr), action);
  }
  const auto add_folder = [](const char* /*parent*/, const git_tree_entry* entry, void* builder) {
    return git_tree_entry_type(entry) != GIT_OBJECT_TREE
               ? 0
               : git_packbuilder_insert(static_cast<git_packbuilder*>(builder),
                                        git_tree_entry_id(entry), nullptr);
  };
  check(git_tree_walk(load_tree(from, tree).get(), GIT_TREEWALK_PRE, add_folder, pack.get()),
        action);
  check(git_packbuilder_write(pack.get(), (to.objects_folder() / "pack").c_str(), 0, nullptr,
                              nullptr),
        action);
}

}  // namespace ablab::git
