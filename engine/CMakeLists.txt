tofrom_layer(engine
  associations.cpp
  attach.cpp
  attach_counts.cpp
  construct.cpp
  counts.cpp
  device_allocator.cpp
  effect.cpp
  engine.cpp
  enter.cpp
  entries.cpp
  event.cpp
  exit.cpp
  groups.cpp
  images.cpp
  kernel.cpp
  lookups.cpp
  mapping_table.cpp
  ordered_index.cpp
  present.cpp
  queues.cpp
  routines.cpp
  rules.cpp
  search_tree.cpp
  step.cpp
  update.cpp)
tofrom_one_unit(tofrom_engine)
# Pairs of words packed for the rare paths cost the common ones more than they save.
target_compile_options(tofrom_engine PRIVATE -fno-tree-slp-vectorize)
# With the sanitizers' checks, inlining all of it takes minutes.
target_compile_options(tofrom_engine PRIVATE $<$<BOOL:${TOFROM_SANITIZE}>:-O0>)
target_link_libraries(tofrom_engine PUBLIC
  absl::btree absl::flat_hash_map absl::function_ref absl::hash absl::inlined_vector Boost::headers)
