#include "git/trees.hpp"

#include <fmt/format.h>

#include "git/plumbing.hpp"

namespace ablab::git {
namespace {

Handle<git_tree_entry> entry_at(const Repository& repository, const std::string& tree,
                                const std::string& path) {
  return try_get(git_tree_entry_bypath, load_tree(repository, tree).get(), path.c_str());
}

Handle<git_diff> diff_trees(const Repository& repository, const std::string& from,
                            const std::string& to) {
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  options.flags = GIT_DIFF_SHOW_BINARY;
  options.id_abbrev = 40;
  return get("compare trees", git_diff_tree_to_tree, repository.handle(),
             load_tree(repository, from).get(), load_tree(repository, to).get(), &options);
}

template <git_object_t Type>
Entries list_entries(const Repository& repository, const std::string& tree) {
  Entries entries;
  const auto collect = [](const char* folder, const git_tree_entry* entry, void* map) {
    if (git_tree_entry_type(entry) == Type) {
      static_cast<Entries*>(map)->emplace(std::string(folder) + git_tree_entry_name(entry),
                                          to_id(git_tree_entry_id(entry)));
    }
    return 0;
  };
  check(git_tree_walk(load_tree(repository, tree).get(), GIT_TREEWALK_PRE, collect, &entries),
        "list a tree");
  return entries;
}

/// Describes each conflict in a file with conflict markers: its line number and its first lines.
std::string describe_hunks(const std::string& path, const std::string& marked) {
  enum class Side { both, base, change } side = Side::both;
  std::string text;
  size_t line_in_base = 1;
  size_t shown = 0;
  for (const std::string& line : split(marked, '\n')) {
    if (line.starts_with("<<<<<<< ")) {
      text += fmt::format("  {}, hunk at line {}:\n", path, line_in_base);
      side = Side::base;
      shown = 0;
    } else if (side == Side::base && line.starts_with("=======")) {
      side = Side::change;
      shown = 0;
    } else if (side == Side::change && line.starts_with(">>>>>>> ")) {
      side = Side::both;
    } else {
      line_in_base += side == Side::change ? 0 : 1;
      if (side != Side::both && ++shown <= 3) {
        text +=
            fmt::format("    {} {}\n", side == Side::base ? "base:  " : "change:", printable(line));
      }
    }
  }
  return text.empty() ? fmt::format("  {}: both sides changed it\n", path) : text;
}

std::string describe_conflicts(const Repository& repository, git_index* index) {
  const auto conflicts = get("list conflicts", git_index_conflict_iterator_new, index);
  const git_index_entry* ancestor = nullptr;
  const git_index_entry* ours = nullptr;
  const git_index_entry* theirs = nullptr;
  std::string text;
  while (git_index_conflict_next(&ancestor, &ours, &theirs, conflicts.get()) == 0) {
    if (ours == nullptr || theirs == nullptr) {
      const git_index_entry* kept = ours != nullptr ? ours : theirs;
      text += fmt::format("  {}: deleted on one side and changed on the other\n",
                          (kept != nullptr ? kept : ancestor)->path);
      continue;
    }
    git_merge_file_result merged{};
    git_merge_file_from_index(&merged, repository.handle(), ancestor, ours, theirs, nullptr);
    text += describe_hunks(ours->path, merged.len > 0 ? std::string(merged.ptr, merged.len) : "");
    git_merge_file_result_free(&merged);
  }
  return text;
}

}  // namespace

std::string id_at(const Repository& repository, const std::string& tree, const std::string& path) {
  const auto entry = entry_at(repository, tree, path);
  return entry ? to_id(git_tree_entry_id(entry.get())) : "";
}

std::string updated(const Repository& repository, const std::string& tree,
                    const git_tree_update& update) {
  git_oid id;
  check(git_tree_create_updated(&id, repository.handle(), load_tree(repository, tree).get(), 1,
                                &update),
        fmt::format("edit {} in a tree", update.path));
  return to_id(&id);
}

std::optional<std::string> read_blob(const Repository& repository, const std::string& id) {
  const git_oid oid = id.empty() ? git_oid{} : to_oid(id);
  const auto blob = try_get(git_blob_lookup, repository.handle(), &oid);
  if (!blob) {
    return std::nullopt;
  }
  return std::string(static_cast<const char*>(git_blob_rawcontent(blob.get())),
                     git_blob_rawsize(blob.get()));
}

bool has_tree(const Repository& repository, const std::string& id) {
  const git_oid oid = to_oid(id);
  return try_get(git_tree_lookup, repository.handle(), &oid) != nullptr;
}

std::string without_paths(const Repository& repository, const std::string& tree,
                          const Strings& excluded) {
  std::string rest = tree;
  for (const std::string& path : excluded) {
    if (entry_at(repository, rest, path)) {
      rest = updated(repository, rest, {.action = GIT_TREE_UPDATE_REMOVE, .path = path.c_str()});
    }
  }
  return rest;
}

Entries list_blobs(const Repository& repository, const std::string& tree) {
  return list_entries<GIT_OBJECT_BLOB>(repository, tree);
}

Strings list_files(const Repository& repository, const std::string& tree) {
  return transformed(list_blobs(repository, tree), &Entries::value_type::first);
}

Entries missing_blobs(const Repository& repository, const std::string& tree) {
  const auto database = get("open the objects", git_repository_odb, repository.handle());
  Entries blobs = list_blobs(repository, tree);
  std::erase_if(blobs, [&](const auto& blob) {
    const git_oid id = to_oid(blob.second);
    return git_odb_exists(database.get(), &id) != 0;
  });
  return blobs;
}

Entries list_submodules(const Repository& repository, const std::string& tree) {
  return list_entries<GIT_OBJECT_COMMIT>(repository, tree);
}

Strings changed_files(const Repository& repository, const std::string& from,
                      const std::string& to) {
  const auto diff = diff_trees(repository, from, to);
  Strings paths;
  for (size_t i = 0; i < git_diff_num_deltas(diff.get()); ++i) {
    paths.emplace_back(git_diff_get_delta(diff.get(), i)->new_file.path);
  }
  return paths;
}

std::map<std::string, std::string> renamed_files(const Repository& repository,
                                                 const std::string& from, const std::string& to) {
  const auto diff = diff_trees(repository, from, to);
  git_diff_find_options options = GIT_DIFF_FIND_OPTIONS_INIT;
  options.flags = GIT_DIFF_FIND_RENAMES;
  git_diff_find_similar(diff.get(), &options);
  std::map<std::string, std::string> paths;
  for (size_t i = 0; i < git_diff_num_deltas(diff.get()); ++i) {
    if (const git_diff_delta* delta = git_diff_get_delta(diff.get(), i);
        delta->status == GIT_DELTA_RENAMED) {
      paths[delta->old_file.path] = delta->new_file.path;
    }
  }
  return paths;
}

std::string diff_text(const Repository& repository, const std::string& from,
                      const std::string& to) {
  git_buf text{};
  check(git_diff_to_buf(&text, diff_trees(repository, from, to).get(), GIT_DIFF_FORMAT_PATCH),
        "make the diff (list files that the clone lacks in upstream.exclude)");
  return take_text(text);
}

std::string diff_of_texts(const std::string& name, const std::string& from, const std::string& to) {
  start_library();
  const auto patch = get("compare texts", git_patch_from_buffers, from.data(), from.size(),
                         name.c_str(), to.data(), to.size(), name.c_str(), nullptr);
  git_buf text{};
  check(git_patch_to_buf(&text, patch.get()), "compare texts");
  return take_text(text);
}

std::string merge_change(const Repository& repository, const std::string& base,
                         const TreeChange& change, const Strings& excluded,
                         const std::string& action) {
  if (base == change.from) {
    return change.to;
  }
  const auto included = [&](const std::string& tree) {
    return load_tree(repository, without_paths(repository, tree, excluded));
  };
  const auto index = get(action, git_merge_trees, repository.handle(), included(change.from).get(),
                         included(base).get(), included(change.to).get(), nullptr);
  if (git_index_has_conflicts(index.get()) != 0) {
    throw OperationError(fmt::format(
        "cannot {}: it conflicts with the base.\n{}Set upstream.ref nearer to the change, or "
        "resolve it by hand and give the result as a patch.",
        action, describe_conflicts(repository, index.get())));
  }
  git_oid merged;
  check(git_index_write_tree_to(&merged, index.get(), repository.handle()), action);

  std::string tree = to_id(&merged);
  for (const std::string& path : excluded) {
    const bool untouched = id_at(repository, base, path) == id_at(repository, change.from, path);
    if (const auto entry = entry_at(repository, untouched ? change.to : base, path)) {
      tree = updated(repository, tree,
                     {GIT_TREE_UPDATE_UPSERT, *git_tree_entry_id(entry.get()),
                      git_tree_entry_filemode(entry.get()), path.c_str()});
    }
  }
  return tree;
}

void copy_commit(const Repository& from, const std::string& commit, const std::string& visible_tree,
                 const Repository& to) {
  const std::string action = "copy the sources";
  const auto pack = get(action, git_packbuilder_new, from.handle());
  const git_oid visible = to_oid(visible_tree);
  check(git_packbuilder_insert_tree(pack.get(), &visible), action);
  const std::string tree = from.commit(commit).tree;
  Strings ids =
      transformed(list_entries<GIT_OBJECT_TREE>(from, tree), &Entries::value_type::second);
  append(ids, {commit, tree});
  for (const git_oid& id : transformed(ids, to_oid)) {
    check(git_packbuilder_insert(pack.get(), &id, nullptr), action);
  }
  check(git_packbuilder_write(pack.get(), (to.objects_folder() / "pack").c_str(), 0, nullptr,
                              nullptr),
        action);
}

}  // namespace ablab::git
