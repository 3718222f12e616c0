#include "jobs/ssh_inputs.hpp"

#include "pipeline/inputs.hpp"
#include "pipeline/kinds.hpp"

namespace ablab {
namespace {

constexpr uint64_t k_max_sent_input_bytes = uint64_t{64} << 20U;

/// Visits the settings whose whole value is one path, such as a model. These take no placeholders.
void for_each_whole_path(Experiment& experiment, const std::function<void(std::string&)>& visit) {
  std::ranges::for_each(experiment.bench.models, visit);
  std::ranges::for_each(experiment.bench.cells, visit, &CellSpec::model);
  if (!experiment.bench.perplexity.empty()) {
    visit(experiment.bench.perplexity);
  }
  std::ranges::for_each(experiment.sandbox.read, visit);
  for (ArmSpec& arm : experiment.arms) {
    std::string folder = arm.prebuilt;
    visit(folder);
    arm.prebuilt = folder;
  }
}

/// `path` relative to the home folder; empty if it is outside that folder.
std::string path_from_home(const fs::path& path) {
  const fs::path home = environment_value("HOME").value_or("/nonexistent");
  for (const fs::path& form : {home, fs::weakly_canonical(home)}) {
    if (is_inside(path, form)) {
      return path.lexically_normal().lexically_relative(form).string();
    }
  }
  return {};
}

}  // namespace

RemoteInputs::RemoteInputs(Experiment experiment) : m_experiment(std::move(experiment)) {
  const auto is_beside = [&](const fs::path& path) {
    return m_experiment.folder.has_relative_path() && is_inside(path, m_experiment.folder);
  };
  const auto expect_there = [&](const fs::path& path) {
    if (is_beside(path) || !path_from_home(path).empty()) {
      m_places[path] = path_from_home(path);
    }
  };
  for_each_whole_path(m_experiment, expect_there);
  for_each_launch_text(m_experiment, [&](const std::string& text) {
    for (const fs::path& path : paths_in(text)) {
      if (!is_beside(path) || !try_to_enclose(path)) {
        expect_there(path);
      }
    }
  });
}

bool RemoteInputs::try_to_enclose(const fs::path& path) {
  const std::string name =
      ("inputs" / path.lexically_normal().lexically_relative(m_experiment.folder))
          .lexically_normal();
  const std::string prefix = (fs::path(name) / "").string();
  NamedFiles files = fs::is_directory(path) ? files_below(path, prefix) : NamedFiles{{name, path}};
  std::erase_if(files, [&](const auto& file) {
    return fs::is_directory(path) &&
           std::ranges::any_of(m_experiment.own_paths,
                               [&](const fs::path& own) { return is_inside(file.second, own); });
  });
  uint64_t bytes = 0;
  for (const auto& file : files) {
    bytes +=
        fs::is_regular_file(file.second) ? fs::file_size(file.second) : k_max_sent_input_bytes + 1;
  }
  if (bytes > k_max_sent_input_bytes) {
    return false;
  }
  for (const auto& [its_name, file] : files) {
    m_parcel.add_file(file, its_name);
  }
  if (fs::is_directory(path)) {
    m_parcel.files[prefix] = {};
  }
  m_enclosed[path] = "{experiment}/" + name;
  return true;
}

void RemoteInputs::add_to(ssh::Message& request, const Options& found) const {
  Experiment experiment = m_experiment;
  for_each_whole_path(
      experiment, [&](std::string& path) { path = found.contains(path) ? found.at(path) : path; });
  Options moved = m_enclosed;
  moved.insert(found.begin(), found.end());
  for_each_launch_text(experiment, [&](std::string& text) {
    // Try the longest path first, since one path may be a prefix of another. Replace in one pass,
    // so that replaced text is not replaced again.
    std::string rewritten;
    for (size_t at = 0; at < text.size();) {
      const auto move = std::find_if(moved.rbegin(), moved.rend(), [&](const auto& one) {
        return text.compare(at, one.first.size(), one.first) == 0 &&
               search(text.substr(at + one.first.size(), 1), R"([\w.-])").empty();
      });
      rewritten += move == moved.rend() ? text.substr(at, 1) : move->second;
      at += move == moved.rend() ? 1 : move->first.size();
    }
    text = rewritten;
  });
  request.files.insert(m_parcel.files.begin(), m_parcel.files.end());
  request.files["experiment.yaml"] = {experiment_format().to_yaml(experiment)};
}

}  // namespace ablab
