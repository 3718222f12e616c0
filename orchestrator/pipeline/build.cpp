#include <fmt/format.h>

#include "base/units.hpp"
#include "build/in_tree.hpp"
#include "pipeline/stages.hpp"

namespace ablab {
namespace {

Warnings warn_if_uncached(const cmake::CacheUse& use) {
  if (use.refusals.size() <= use.reused + use.compiled) {
    return {};
  }
  Strings reasons;
  for (const std::string& reason : use.refusals) {
    add_unique(reasons, reason);
  }
  return {{"compiler-cache-unused",
           fmt::format("ccache is on but could not cache this build: {}. The result "
                       "is right, but every build will be slow until that is mended.",
                       join(reasons, ", "))}};
}

}  // namespace

CompiledBuilds build(const ConfiguredBuilds& configured, PipelineContext& context) {
  CompiledBuilds built{configured};
  for (MatrixEntryBuilds& entry : built.entries) {
    for (Variant& variant : entry.variants) {
      if (!variant.build) {
        continue;
      }
      const double start_s = now_s();
      const Strings targets = entry.targets(variant);
      const bool built_before = variant.build->has_built(targets);
      context.log.note(
          fmt::format(fmt::runtime(built_before ? "'{}' was built before" : "building '{}'"),
                      variant.build->request().label));
      const cmake::CacheUse use = variant.build->compile(targets, context.log);
      if (use.compiled + use.reused > 0) {
        context.log.note(fmt::format("compiled {} and reused {} in {}",
                                     count_of(use.compiled, "source"), use.reused,
                                     format_duration(now_s() - start_s)));
      }
      if (variant.is_built_in_tree()) {
        built.arms[static_cast<size_t>(&variant - entry.variants.data())].compiler =
            join(cmake::used_compilers(variant.build->root()), " and ");
      }
      if (const std::string& file = variant.build->stamp().unrenewed; !file.empty()) {
        const std::string message = fmt::format(
            "The rule that makes {} failed in '{}', so its generated files were built as the tree "
            "has them, and may be out of date. The build's log has the error.",
            file, variant.arm.name);
        add_warnings(built.journal, {{"build-unchecked", message}}, context.log);
      }
      add_warnings(built.journal, warn_if_uncached(use), context.log);
      add_stage_time(built.journal, entry.label(fmt::format("build '{}'", variant.arm.name)),
                     start_s);
    }
  }
  return built;
}

}  // namespace ablab
