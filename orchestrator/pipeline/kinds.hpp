#pragma once

#include "bench/benchmark.hpp"
#include "experiment/format.hpp"

namespace ablab {

/// The format of the experiment file, including the keys of every kind of benchmark.
const ExperimentFormat& experiment_format();

const BenchmarkKind& benchmark_kind(const Experiment& experiment);
std::unique_ptr<Subject> make_subject(const Experiment& experiment);

}  // namespace ablab
