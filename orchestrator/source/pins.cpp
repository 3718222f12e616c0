#include "source/pins.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "git/publication.hpp"
#include "record/names.hpp"

namespace ablab {

void Pins::add(git::Upstream& upstream, const std::string& ref, const std::string& commit,
               size_t arm, const std::string& submodule) {
  if (std::ranges::any_of(m_pins, [&](const Pin& pin) {
        return pin.commit == commit && (pin.ref == ref || ref == commit);
      })) {
    return;
  }
  Pin pin = git::locate(upstream, ref, commit);
  pin.arm = arm;
  pin.submodule = submodule;
  if (const std::string conflict = git::tag_conflict(upstream, pin); !conflict.empty()) {
    throw Refusal(fmt::format(
        "{}, so readers would take it for other code. Fetch the tag again, or name the commit.",
        conflict));
  }
  const std::string foreign = printable(list_some(pin.foreign_commits, 5));
  if (pin.standing == PublicationStatus::unpublished && !m_allow_unpublished) {
    throw Refusal(fmt::format(
        "{} is on no remote of {}{}, so nobody else could build it. Not upstream's: {}. Push it, "
        "give the change as a patch file, or add --allow-unpublished.",
        pin_name(pin), upstream.label(), pin.rechecked ? "" : " as far as is known offline",
        foreign));
  }
  if (git::is_private_tag(upstream, pin)) {
    if (!m_allow_unpublished) {
      throw Refusal(
          fmt::format("no remote of {} has the tag {}. Push it, name the commit {}, or add "
                      "--allow-unpublished.",
                      upstream.label(), pin.tag, short_id(commit)));
    }
    pin.ref = commit;
    pin.tag.clear();
  }
  if (pin.standing != PublicationStatus::unpublished && !foreign.empty()) {
    m_warnings.push_back(
        {"not-upstream",
         fmt::format("{} is in {}, and not in {}. Not upstream's: {}.", pin_name(pin), pin.source,
                     git::label_of(upstream.remotes()[0].url), foreign)});
  }
  m_pins.push_back(std::move(pin));
}

}  // namespace ablab
