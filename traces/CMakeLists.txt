tofrom_layer(traces)
tofrom_join_units(. container import raw text)
tofrom_join_units(scenario lowering)
tofrom_join_units(launch names rerun)
tofrom_optimise_less(tofrom_traces launch)
target_link_libraries(tofrom_traces PUBLIC
  tofrom::engine absl::btree absl::cleanup absl::flat_hash_set absl::inlined_vector absl::node_hash_map
  absl::strings fmt::fmt
  PkgConfig::libdw PkgConfig::xxhash PkgConfig::zstd Threads::Threads)

add_subdirectory(recorder)
add_subdirectory(runner)

# By their paths from lib/tofrom.
target_compile_definitions(tofrom_traces PRIVATE
  TOFROM_RECORDER_FILE="libtofrom-recorder.so"
  TOFROM_CONTENTS_RECORDER_FILE="libtofrom-contents-recorder.so"
  TOFROM_RUNNER_FILE="tofrom-runner"
  TOFROM_CPU_DEVICE_FILE="cpu-device/libgomp-plugin-nvptx.so.1")
