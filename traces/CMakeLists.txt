tofrom_layer(traces)
target_link_libraries(tofrom_traces PUBLIC
  tofrom::engine absl::cleanup absl::flat_hash_set absl::inlined_vector absl::node_hash_map
  absl::strings fmt::fmt
  PkgConfig::libdw PkgConfig::xxhash PkgConfig::zstd Threads::Threads)

add_subdirectory(recorder)
