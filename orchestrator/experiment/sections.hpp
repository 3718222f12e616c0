#pragma once

#include "experiment/values.hpp"
#include "record/experiment.hpp"

// ObjectsBySource for the sections of an experiment file.

namespace ablab {

std::vector<Change> read_changes(const Node& node, Direction direction, const Folders& folders);
UpstreamSpec read_upstream(const Node& node, const Folders& folders);
/// Refuses a pasted URL of another repository's pull request than `url`, at or below the node.
void check_pull_urls(const Node& node, std::string url);
/// The arms `without` and `with`.
std::vector<ArmSpec> read_change_as_arms(const Node& node, const Folders& folders);
std::vector<ArmSpec> read_arms(const Node& node, const Folders& folders, BenchKind kind);
std::vector<MatrixEntry> read_matrix(const Node& node);
/// From the keys `backend` and `device` of bench or of an arm.
DeviceSpec read_device(const Node& map, BenchKind kind);
void read_server(const Node& node, const Folders& folders, BenchSpec& bench);
BuildSpec read_build(const Node& node);
std::vector<TestShape> read_tests(const Node& node);
BenchSpec read_bench(const Node& node, const Folders& folders);
/// Arguments for the benchmark, less those that would change what a cell is.
Strings read_bench_arguments(const Node& node, BenchKind kind);
std::vector<CheckSpec> read_checks(const Node& node, const Experiment& experiment,
                                   const Folders& folders);
MeasureSpec read_measure(const Node& node);
Prediction read_prediction(const Node& node, const Experiment& experiment);

}  // namespace ablab
