#include "ssh/message.hpp"

#include "record/json.hpp"

namespace ablab::ssh {
namespace {

constexpr std::string_view k_lead = "\nablab " ABLAB_VERSION " message\n";

}  // namespace

// Messages are encoded as CBOR, because JSON strings cannot hold arbitrary bytes.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(File, bytes, is_executable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Message, action, job, attempt, files, places, problem)

void Message::add_files(const fs::path& folder, const std::string& prefix) {
  for (const auto& [name, path] : fs::exists(folder) ? files_below(folder, prefix) : NamedFiles{}) {
    add_file(path, name);
  }
}

void Message::add_file(const fs::path& file, const std::string& name) {
  files[name] = {read_file(file),
                 (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none};
}

std::string encode(const Message& message) {
  std::string bytes(k_lead);
  Json::to_cbor(message, bytes);
  return bytes;
}

std::optional<Message> decode(std::string_view bytes) {
  const size_t start = bytes.find(k_lead);
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  try {
    auto message = Json::from_cbor(bytes.substr(start + k_lead.size()), false).get<Message>();
    const auto stays_inside = [](const auto& file) {
      const fs::path path = file.first;
      return path.is_relative() && !contains(path, "..");
    };
    return std::ranges::all_of(message.files, stays_inside) ? std::optional(std::move(message))
                                                            : std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void save(const File& file, const fs::path& path) {
  if (!path.has_filename()) {
    fs::create_directories(path);
    return;
  }
  write_file(path, file.bytes);
  if (file.is_executable) {
    fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
  }
}

}  // namespace ablab::ssh
