tofrom_layer(traces
  container/chunk.cpp
  container/decoder.cpp
  container/reader.cpp
  container/shape.cpp
  container/values.cpp
  container/writer.cpp
  convert.cpp
  file.cpp
  gomp_decoder.cpp
  launch/child.cpp
  launch/diagnosis.cpp
  launch/record.cpp
  launch/signal_witness.cpp
  llvm_decoder.cpp
  names/address_space.cpp
  names/designator.cpp
  names/doorbell.cpp
  names/expression.cpp
  names/kernel.cpp
  names/matching.cpp
  names/object.cpp
  names/places.cpp
  names/responder.cpp
  names/scope.cpp
  names/source_text.cpp
  names/subscript.cpp
  names/unit.cpp
  names/unwind.cpp
  names/visit.cpp
  process.cpp
  raw/assembler.cpp
  raw/compactor.cpp
  raw/dictionary.cpp
  raw/log_file.cpp
  raw/log_source.cpp
  raw/module_file.cpp
  recording_folder.cpp
  text/fields.cpp
  text/lines.cpp
  text/reader.cpp
  text/writer.cpp
  trace_reader.cpp)
target_link_libraries(tofrom_traces PUBLIC
  tofrom::engine absl::cleanup absl::flat_hash_set absl::inlined_vector absl::node_hash_map
  absl::strings fmt::fmt
  PkgConfig::libdw PkgConfig::xxhash PkgConfig::zstd Threads::Threads)

add_subdirectory(recorder)
