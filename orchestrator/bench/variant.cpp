#include "bench/variant.hpp"

namespace ablab {

Command Variant::command(Strings argv, const fs::path& working_folder) const {
  Environment all = environment;
  all.merge(inherit({"PATH", "HOME"}));
  // A job scheduler or the user selects GPUs with these variables.
  all.merge(inherit(split_words(
      "CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES "
      "MUSA_VISIBLE_DEVICES ASCEND_RT_VISIBLE_DEVICES GGML_VK_VISIBLE_DEVICES "
      "ONEAPI_DEVICE_SELECTOR HSA_OVERRIDE_GFX_VERSION VK_ICD_FILENAMES VK_DRIVER_FILES")));
  Command command{
      .argv = std::move(argv), .environment = all, .folder = working_folder, .sandbox = sandbox};
  command.inherits_environment = inherits_environment && !sandbox;
  if (command.sandbox) {
    command.sandbox->tree = build ? build->root() : "";
    command.sandbox->show(folder());
    command.sandbox->show(source);
  }
  // The folder must stay writable even if the command later gets another working folder.
  command.allow_writing(working_folder);
  return command;
}

std::string Variant::without_own_folders(std::string output, const fs::path& working_folder) const {
  for (const fs::path& own : {working_folder, folder(), source}) {
    output = replace_all(std::move(output), own.string(), "<arm>");
  }
  return output;
}

void Variant::fill_environment(const Experiment& experiment) {
  for (const auto& [name, value] : arm.env) {
    environment[name] = fill_placeholders(value, placeholders(experiment));
  }
}

Options Variant::placeholders(const Experiment& experiment) const {
  return {{"build", folder().string()},
          {"source", source.string()},
          {"experiment", experiment.folder.string()},
          {"arm", arm.name}};
}

std::string fill_placeholders(const std::string& text, const Options& values) {
  std::string filled;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t close = text[at] == '{' ? text.find('}', at) : std::string::npos;
    const auto value = close == std::string::npos
                           ? values.end()
                           : values.find(text.substr(at + 1, close - at - 1));
    if (value == values.end()) {
      filled += text[at];
    } else {
      filled += value->second;
      at = close;
    }
  }
  return filled;
}

Strings fill_each(Strings texts, const Options& values) {
  for (std::string& text : texts) {
    text = fill_placeholders(text, values);
  }
  return texts;
}

}  // namespace ablab
