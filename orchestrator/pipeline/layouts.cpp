#include "pipeline/layouts.hpp"

#include <fmt/format.h>

#include "base/random.hpp"
#include "judge/policy.hpp"

namespace ablab {
namespace {

/// A layout shifts the linked code by an offset. A block is four layouts whose offsets are 16 bytes
/// apart, so it tries each 16-byte-aligned function at all four places in a 64-byte cache line.
cmake::Layout numbered_layout(size_t number, uint64_t seed) {
  constexpr size_t k_alignment = 16;
  constexpr size_t k_max_offset = 1024;
  const size_t block = (number - 1) / Policy::k_layouts_in_block;
  const size_t offset = Random(seed).branch(UINT64_MAX).branch(block).next() % k_max_offset;
  return {offset + k_alignment * ((number - 1) % Policy::k_layouts_in_block)};
}

}  // namespace

void Layouts::for_each_file(const Cell& cell, size_t arm, const Strings& files,
                            const std::function<void(cmake::Relinker&, const fs::path&)>& visit) {
  const PreparedEntry& entry = m_prepared.entry_of(cell);
  const std::optional<cmake::Build>& build = entry.variants[arm].build;
  for (const auto& [name, path] :
       entry.benchmark->findings().arms[arm].loaded_files.at(cell.tier)) {
    if (build && contains(files, name) && is_inside(fs::canonical(path), build->root())) {
      visit(m_relinkers.try_emplace(build->root(), *build).first->second, fs::canonical(path));
    }
  }
}

std::string Layouts::obstacle(const Cell& cell, size_t arm, const Strings& files) {
  std::string reason;
  for (const size_t one : {size_t{0}, arm}) {
    const Variant& variant = m_prepared.entry_of(cell).variants[one];
    if (!variant.build) {
      return fmt::format("'{}' is prebuilt", variant.arm.name);
    }
  }
  for (const size_t one : {size_t{0}, arm}) {
    for_each_file(cell, one, files, [&](cmake::Relinker& relinker, const fs::path& file) {
      reason = reason.empty() ? relinker.obstacle(file) : reason;
    });
  }
  return reason;
}

void Layouts::use(const Cell& cell, size_t layout) {
  if (std::exchange(m_in_use, {&cell, layout}) == std::pair(&cell, layout)) {
    return;
  }
  for (auto& relinker : m_relinkers) {
    relinker.second.restore();
  }
  for (size_t arm = 1; layout > 0 && arm < cell.inspections.size(); ++arm) {
    for (const size_t one : {size_t{0}, arm}) {
      for_each_file(cell, one, cell.inspections[arm].relinked_files,
                    [&](cmake::Relinker& relinker, const fs::path& file) {
                      relinker.replace(file, numbered_layout(layout, m_prepared.run.measure.seed));
                    });
    }
  }
}

}  // namespace ablab
