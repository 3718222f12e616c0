#include "exec/sandbox_rules.hpp"

#include <unistd.h>

namespace ablab {
namespace {

/// Every sandbox can read these. A symbolic link, such as /bin -> /usr/bin, stays a link in the
/// sandbox, so that files keep their real paths.
const Strings k_system_folders =
    split_words("/usr /etc /opt /sys /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store");

/// Name prefixes of compute devices. /dev/dri/card* is left out, as it gives access to the screen.
const Strings k_device_names =
    split_words("nvidia nvhost nvmap nvgpu kfd dxg accel mali kgsl renderD");

Strings accelerator_devices() {
  Strings devices;
  for (const char* folder : {"/dev", "/dev/dri"}) {
    for (std::error_code absent; const auto& entry : fs::directory_iterator(folder, absent)) {
      const std::string name = entry.path().filename();
      if (std::ranges::any_of(k_device_names,
                              [&](const std::string& start) { return name.starts_with(start); })) {
        devices.push_back(entry.path().string());
      }
    }
  }
  return devices;
}

/// Returns an empty path if `path` does not exist, or if the sandbox replaces it, as it does /tmp.
fs::path real_path_of(const fs::path& path) {
  std::error_code absent;
  const fs::path real = path.is_absolute() ? fs::canonical(path, absent) : fs::path();
  const std::string text = (real / "").string();
  const bool is_replaced = text == "/" || text == "/tmp/" || text == "/run/" ||
                           text.starts_with("/proc/") ||
                           (text.starts_with("/dev/") && !real.string().starts_with("/dev/shm/"));
  return is_replaced ? fs::path() : real;
}

std::map<fs::path, fs::path> links_below(const fs::path& folder) {
  std::map<fs::path, fs::path> links;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (std::error_code loops; entry.is_symlink()) {
      links[entry] =
          fs::weakly_canonical(entry.path().parent_path() / fs::read_symlink(entry), loops);
    }
  }
  return links;
}

}  // namespace

void SandboxRules::show(const fs::path& path) {
  if (const fs::path real = real_path_of(path); !real.empty()) {
    readable.try_emplace((path / "").lexically_normal().parent_path(), real);
  }
}

void SandboxRules::show_programs(const fs::path& folder) {
  show(folder);
  if (folder.filename() != "bin") {
    return;
  }
  const fs::path prefix = folder.parent_path();
  for (const char* part : {"lib", "lib64", "libexec", "include", "pyvenv.cfg"}) {
    show(prefix / part);
  }
  for (std::error_code absent;
       const auto& entry : fs::directory_iterator(prefix / "share", absent)) {
    if (const std::string name = entry.path().filename();
        name.starts_with("cmake") || name == "pkgconfig") {
      show(entry);
    }
  }
}

void SandboxRules::show_with_package(const fs::path& path) {
  show(path);
  show_programs(path.parent_path().filename() == "bin" ? path.parent_path() : path);
}

SandboxView::SandboxView(SandboxRules rules) : m_rules(std::move(rules)) {
  for (const std::string& folder : k_system_folders) {
    m_rules.show(folder);
  }
  // /etc/resolv.conf is often a link into /run, so showing /etc is not enough.
  m_rules.show(m_rules.has_network ? "/etc/resolv.conf" : "");
  std::map<fs::path, Access> wanted;
  for (const auto& named : m_rules.readable) {
    wanted[named.second] = Access::read;
  }
  for (const fs::path& path : m_rules.writable) {
    wanted[real_path_of(path)] = Access::write;
  }
  for (const fs::path& path : m_rules.hidden) {
    wanted[real_path_of(path)] = Access::none;
  }
  wanted.erase("");
  for (const auto& [path, access] : wanted) {
    if (access != access_to(path) && real_path_of(path) == path) {
      m_mounts[path] = access;
    }
  }
  for (const auto& [path, real] : m_rules.readable) {
    const auto leads_through = [&, &named = path](const auto& link) {
      return is_inside(named, link.first);
    };
    if (path != real && shows(real) && !shows(path) &&
        std::ranges::none_of(m_links, leads_through)) {
      m_links[path] = real;
    }
  }
  for (const auto& [folder, access] : m_mounts) {
    if (access == Access::write && !is_inside(folder, m_rules.cache)) {
      m_users_links.merge(links_below(folder));
    }
  }
}

SandboxView::Access SandboxView::access_to(const fs::path& path) const {
  for (fs::path holder = path; holder.has_relative_path(); holder = holder.parent_path()) {
    if (m_mounts.contains(holder)) {
      return m_mounts.at(holder);
    }
  }
  return Access::none;
}

Strings SandboxView::mount_options() const {
  Strings options = split_words("--proc /proc --dev /dev --tmpfs /tmp");
  for (const std::string& device : accelerator_devices()) {
    append(options, {"--dev-bind", device, device});
  }
  append(options, m_rules.home.empty() ? Strings{"--tmpfs"} : Strings{"--bind", m_rules.home});
  append(options, {k_sandbox_home, "--ro-bind-try", m_rules.libraries, k_sandbox_libraries});
  for (const auto& [path, access] : m_mounts) {
    const Strings hiding =
        fs::is_directory(path) ? Strings{"--tmpfs", path} : Strings{"--ro-bind", "/dev/null", path};
    append(options, access == Access::none
                        ? hiding
                        : Strings{access == Access::read ? "--ro-bind" : "--bind", path, path});
  }
  for (const auto& [path, real] : m_links) {
    append(options, {"--symlink", real, path});
  }
  append(options, {"--remount-ro", "/"});
  return options;
}

bool SandboxView::is_harmless(const fs::path& target, const fs::path& folder) const {
  if (is_inside(target, folder) || is_inside(target, m_rules.tree)) {
    return true;
  }
  const auto is_below = [&](const auto& mount) {
    return mount.second == Access::none && is_inside(mount.first, target);
  };
  std::error_code absent;
  // The target must be visible in the sandbox. A file is then safe, as ablab never writes through a
  // link to a file. ablab does write into linked folders, so a folder must also be read-only and
  // have no hidden parts.
  return shows(target) && (fs::is_regular_file(target, absent) ||
                           (fs::is_directory(target, absent) && access(target.c_str(), W_OK) != 0 &&
                            std::ranges::none_of(m_mounts, is_below)));
}

std::vector<fs::path> SandboxView::remove_escaping_links() const {
  std::vector<fs::path> escaping;
  for (const auto& [folder, rights] : m_mounts) {
    for (const auto& link : rights == Access::write ? links_below(folder) : Links{}) {
      if (!is_harmless(link.second, folder) && !contains(m_users_links, link)) {
        escaping.push_back(link.first);
      }
    }
  }
  for (const fs::path& link : escaping) {
    fs::remove(link);
  }
  return escaping;
}

}  // namespace ablab
