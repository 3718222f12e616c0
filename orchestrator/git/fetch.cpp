#include "git/fetch.hpp"

#include <fmt/format.h>

#include <span>

#include "base/error.hpp"
#include "base/units.hpp"
#include "git/libgit2.hpp"
#include "git/upstream.hpp"
#include "platform/signals.hpp"
#include "platform/system.hpp"
#include "platform/wait_limit.hpp"

namespace ablab::git {
namespace {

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

  Strings copies = refspecs;
  std::vector<char*> pointers;
  for (std::string& refspec : copies) {
    pointers.push_back(refspec.data());
  }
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
