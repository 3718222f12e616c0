#pragma once

#include "experiment/kind.hpp"

// The sections of an experiment file. Each keys_*.cpp declares the keys of some of them.

namespace ablab {

constexpr size_t k_max_arms = 32;

Codec<UpstreamSpec> upstream_section();
std::string read_release_pattern(const Node& node, const Folders& folders);
/// `change` is read as the two arms `without` and `with`.
Key<Experiment> change_key();
Codec<std::vector<ArmSpec>> arms_section();
Codec<BuildSpec> build_section();
Codec<SandboxSpec> sandbox_section();
Codec<std::vector<MatrixEntry>> matrix_section();
Codec<BenchSpec> bench_section(const KindSyntaxes& kinds);
Codec<std::vector<Prediction>> predict_section(const KindSyntaxes& kinds);
Codec<MeasureSpec> measure_section();
Codec<std::vector<CheckSpec>> checks_section();

Options read_variables(const Node& node);
/// `backend` and `device`, which both bench and an arm have.
Keys<DeviceSpec> device_keys();

}  // namespace ablab
