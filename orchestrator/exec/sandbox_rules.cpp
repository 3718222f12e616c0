#include "exec/sandbox_rules.hpp"

namespace ablab {
namespace {

/// A link among these stays a link, so that files have the same real paths inside.
const Strings k_system_folders =
    split_words("/usr /etc /opt /sys /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store");

/// Those for computing. /dev/dri/card* would also give the screen.
Strings accelerator_devices() {
  Strings devices;
  for (const char* folder : {"/dev", "/dev/dri"}) {
    for (std::error_code absent; const auto& entry : fs::directory_iterator(folder, absent)) {
      if (!search(entry.path().filename().string(),
                  R"(\A(nvidia|nvhost|nvmap|nvgpu|kfd|dxg|accel|mali|kgsl|renderD))")
               .empty()) {
        devices.push_back(entry.path().string());
      }
    }
  }
  return devices;
}

}  // namespace

void SandboxRules::show_programs(const fs::path& folder) {
  readable.push_back(folder);
  for (const char* sibling : {"lib", "lib64", "libexec"}) {
    if (folder.filename() == "bin") {
      readable.push_back(folder.parent_path() / sibling);
    }
  }
}

SandboxView::SandboxView(SandboxRules rules) : m_rules(std::move(rules)) {
  std::vector<fs::path> readable(k_system_folders.begin(), k_system_folders.end());
  append(readable, m_rules.readable);
  // It is often a link into /run.
  append(readable,
         m_rules.has_network ? std::vector<fs::path>{"/etc/resolv.conf"} : std::vector<fs::path>{});
  std::map<fs::path, Access> wanted;
  std::map<fs::path, fs::path> links;
  for (const auto& [paths, access] :
       {std::pair(&readable, Access::read), std::pair(&m_rules.writable, Access::write),
        std::pair(&m_rules.hidden, Access::none)}) {
    for (const fs::path& path : *paths) {
      std::error_code absent;
      const fs::path real = fs::canonical(path, absent);
      // The sandbox has its own of these.
      if (!absent && path.is_absolute() &&
          search(real.string(), R"(\A/(|tmp|run|(proc|dev)(/(?!shm/).*)?)\z)").empty()) {
        wanted[real] = access;
        links[(path / "").lexically_normal().parent_path()] = real;
      }
    }
  }
  for (const auto& [path, access] : wanted) {
    if (access != access_to(path)) {
      m_mounts[path] = access;
    }
  }
  for (const auto& [path, real] : links) {
    const auto leads_through = [&, &named = path](const auto& link) {
      return is_inside(named, link.first);
    };
    if (path != real && wanted.at(real) != Access::none && access_to(path) == Access::none &&
        std::ranges::none_of(m_links, leads_through)) {
      m_links[path] = real;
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
    append(options, access == Access::none
                        ? Strings{"--tmpfs", path}
                        : Strings{access == Access::read ? "--ro-bind" : "--bind", path, path});
  }
  for (const auto& [path, real] : m_links) {
    append(options, {"--symlink", real, path});
  }
  append(options, {"--remount-ro", "/"});
  return options;
}

void SandboxView::remove_escaping_links() const {
  std::vector<fs::path> escaping;
  for (const auto& [folder, access] : m_mounts) {
    if (access != Access::write || !is_inside(folder, m_rules.cache)) {
      continue;
    }
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (std::error_code loops; entry.is_symlink()) {
        const fs::path target =
            fs::weakly_canonical(entry.path().parent_path() / fs::read_symlink(entry), loops);
        if (!is_inside(target, folder) &&
            (access_to(target) == Access::none || !fs::is_regular_file(target, loops))) {
          escaping.push_back(entry.path());
        }
      }
    }
  }
  for (const fs::path& link : escaping) {
    fs::remove(link);
  }
}

}  // namespace ablab
