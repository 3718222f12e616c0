#include "git/clone.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <span>

#include "base/hash.hpp"
#include "base/units.hpp"
#include "git/plumbing.hpp"
#include "platform/signals.hpp"
#include "record/names.hpp"

namespace ablab::git {
namespace {

/// libgit2 can loop for ever on a damaged object, so zlib is asked, which has a checksum of its
/// own.
bool inflates(std::string packed) {
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  std::array<Bytef, 16384> block{};
  int status = inflateInit(&stream);
  while (status == Z_OK) {
    stream.next_out = block.data();
    stream.avail_out = block.size();
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END;
}

bool is_sound(const fs::path& file) {
  const fs::path kind = file.extension();
  if (kind == ".pack" || kind == ".idx") {
    return ends_with_own_sha1(file) &&
           fs::exists(fs::path(file).replace_extension(kind == ".pack" ? ".idx" : ".pack"));
  }
  return search(file.string(), R"(/objects/[0-9a-f]{2}/[0-9a-f]{38}\z)").empty() ||
         inflates(read_file(file));
}

/// Clears what a killed ablab left, and tells whether the clone is whole: its packs and loose
/// objects match their digests, and each ref has its object.
bool recover_clone(const fs::path& folder) {
  if (!Repository::open(folder)) {
    return false;
  }
  fs::remove_all(folder / "scratch");
  for (const auto& [name, file] : files_below(folder, "")) {
    if (name.ends_with(".lock") || name.starts_with("objects/pack/pack_git2_")) {
      fs::remove(file);
    } else if (name.starts_with("objects/") && !is_sound(file)) {
      return false;
    }
  }
  // A ref whose file is damaged is only a warning to git.
  const ProcessResult refs = run(git_command(folder, {"for-each-ref"}, folder));
  return refs.ok() && !has_text(refs.err, "broken ref");
}

struct Transfer {
  Observer& observer;
  std::string url;
  WaitLimit silence;
  double start_s = now_s();
  bool announced = false;
  bool asked_agent = false;
};

int report_progress(const git_indexer_progress* progress, void* payload) {
  auto& transfer = *static_cast<Transfer*>(payload);
  transfer.silence.renew();
  if (progress->received_objects > 0) {
    if (!std::exchange(transfer.announced, true)) {
      transfer.observer.note("fetching " + transfer.url);
    }
    const double done = progress->received_objects;
    transfer.observer.progress(
        fmt::format("fetching: {} of {} objects, {}", progress->received_objects,
                    progress->total_objects, format_size(progress->received_bytes)),
        (now_s() - transfer.start_s) * (progress->total_objects - done) / done);
  }
  return was_interrupted() ? -1 : 0;
}

int hear_remark(const char* /*text*/, int /*size*/, void* payload) {
  static_cast<Transfer*>(payload)->silence.renew();
  return was_interrupted() ? -1 : 0;
}

int use_ssh_agent(git_credential** credential, const char* /*url*/, const char* user,
                  unsigned allowed, void* payload) {
  // libgit2 asks again for as long as the answer is refused.
  if ((allowed & GIT_CREDENTIAL_SSH_KEY) == 0 ||
      std::exchange(static_cast<Transfer*>(payload)->asked_agent, true)) {
    return GIT_PASSTHROUGH;
  }
  return git_credential_ssh_key_from_agent(credential, user);
}

Refs advertised_refs(git_remote* remote) {
  const git_remote_head** heads = nullptr;
  size_t count = 0;
  check(git_remote_ls(&heads, &count, remote), "list the remote's refs");
  Refs refs;
  for (const git_remote_head* head : std::span(heads, count)) {
    // An annotated tag is listed again with its commit.
    refs[replace_all(head->name, "^{}", "")] = to_id(&head->oid);
  }
  return refs;
}

}  // namespace

Repository open_clone(const std::string& url, const fs::path& clones,
                      const std::optional<LocalRepository>& local, Observer& observer) {
  const std::string plain = replace_pattern(without_credentials(url), R"((\.git)?/*\z)", "");
  const std::string identity = local ? local->objects_folder().string() : plain;
  const fs::path folder =
      clones / fmt::format("{}-{}.git", slug(fs::path(plain).filename().string()),
                           short_id(hash_parts({identity})));
  if (!recover_clone(folder)) {
    if (fs::remove_all(folder) > 0) {
      observer.note(
          fmt::format("the cached clone of {} is damaged, and is made again", label_of(url)));
    }
    Repository::create_bare(folder);
  }
  write_file(folder / "HEAD", fmt::format("ref: {}\n", k_remote_head));
  if (local) {
    write_file(folder / "objects/info/alternates", identity + "\n");
  }
  return Repository::open(folder).value();
}

Refs fetch(const Repository& clone, const std::string& url, const Strings& refspecs,
           Observer& observer, double patience_s) {
  Transfer transfer{observer, without_credentials(url), WaitLimit(patience_s)};
  git_fetch_options options = GIT_FETCH_OPTIONS_INIT;
  options.callbacks.transfer_progress = report_progress;
  options.callbacks.sideband_progress = hear_remark;
  options.callbacks.credentials = use_ssh_agent;
  options.callbacks.payload = &transfer;
  options.proxy_opts.type = GIT_PROXY_AUTO;
  options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
  options.prune = GIT_FETCH_PRUNE;
  options.update_fetchhead = 0;

  std::vector<char*> pointers = transformed(
      refspecs, [](const std::string& refspec) { return const_cast<char*>(refspec.c_str()); });
  const git_strarray wanted{pointers.data(), pointers.size()};
  const auto remote = try_get(git_remote_create_anonymous, clone.handle(), url.c_str());
  const auto transfer_refs = [&] {
    return refspecs.empty() ? git_remote_connect(remote.get(), GIT_DIRECTION_FETCH,
                                                 &options.callbacks, &options.proxy_opts, nullptr)
                            : git_remote_fetch(remote.get(), &wanted, &options, nullptr);
  };
  if (!remote || transfer_refs() < 0) {
    throw_if_interrupted();
    throw OperationError(
        fmt::format("cannot fetch {}: {}. Check the URL and the network, or give the path of a "
                    "local clone.",
                    transfer.url,
                    transfer.silence.has_passed() ? "no answer for " + format_duration(patience_s)
                                                  : last_error()),
        cause_in(last_error()));
  }
  return advertised_refs(remote.get());
}

}  // namespace ablab::git
