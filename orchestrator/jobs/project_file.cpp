#include "jobs/project_file.hpp"

#include "git/partial.hpp"
#include "git/trees.hpp"
#include "git/working_copy.hpp"
#include "pipeline/context.hpp"
#include "platform/lock.hpp"
#include "source/base.hpp"

namespace ablab {
namespace {

/// Prefixes a relative path with `folder`. Otherwise it would resolve in the user's checkout, and
/// both arms would get the same file.
void move_into(const std::string& folder, Node& path) {
  if (path.kind == Node::Kind::scalar && !search(path.scalar, R"(\A[^{~/])").empty()) {
    path.scalar = folder + "/" + fs::path(path.scalar).lexically_normal().string();
  }
}

/// `node` is a command, or a list of them.
void move_programs_into(const std::string& folder, Node& node) {
  for (Node& item : node.items) {
    if (item.kind == Node::Kind::list) {
      move_programs_into(folder, item);
    }
  }
  Node& program = node.items.empty() ? node : node.items[0];
  if (has_text(program.scalar, "/") && !has_text(program.scalar, " ")) {
    move_into(folder, program);
  }
}

std::optional<std::string> text_at(git::Upstream& upstream, const std::string& commit) {
  const std::string tree = upstream.clone().commit(commit).tree;
  git::provide_trees(upstream, {tree});
  const std::string id = git::id_at(upstream.clone(), tree, k_project_file);
  if (!id.empty() && upstream.local() && !git::read_blob(upstream.clone(), id)) {
    upstream.download_objects({id});
  }
  return git::read_blob(upstream.clone(), id);
}

}  // namespace

Node parse_project_file(const std::string& text) {
  Node root = parse_document(text, k_project_file);
  if (const Node* sandbox = root.find("sandbox")) {
    sandbox->fail("is for the user to choose. Remove it, and give it with --set.");
  }
  root.expect_keys({"bench", "build", "measure", "tiers"});
  for (Node& section : root.items) {
    if (section.key != "bench" || section.kind != Node::Kind::map) {
      continue;
    }
    for (Node& entry : section.items) {
      if (entry.key == "stdin" || entry.key == "directory") {
        move_into("{source}", entry);
      } else if (contains(split_words("run setup prepare conclude cleanup"), entry.key)) {
        move_programs_into(entry.key == "run" ? "{build}" : "{source}", entry);
      }
    }
    if (section.find("run") != nullptr && section.find("kind") == nullptr) {
      section.add("kind", Node::of_text("command"));
    }
  }
  return root;
}

Node read_project_file(const Experiment& review, const Workspace& workspace) {
  const MachineLock lock(workspace.cache.root(), workspace.observer);
  PipelineContext context(workspace.cache, workspace.observer);
  git::Upstream& upstream = context.upstreams.at(review.upstream.url);
  if (!review.parent_url.empty()) {
    upstream.add_parent_for(review.arms.at(1).changes.at(0).target, review.parent_url);
  }
  std::optional<std::string> text = text_at(upstream, choose_base(review, upstream).commit);
  if (review.reviewed == Reviewed::checkout) {
    const auto own = try_read_file(upstream.names().work_folder() / k_project_file);
    // Use the checkout's file if it has uncommitted edits, or if the base commit has no such file.
    if (own && (!text || own != text_at(upstream, upstream.resolve("")))) {
      text = own;
    }
  }
  return text ? parse_project_file(*text) : Node{};
}

}  // namespace ablab
