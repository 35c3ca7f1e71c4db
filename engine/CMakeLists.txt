tofrom_layer(engine
  attach.cpp
  device_allocator.cpp
  effect.cpp
  engine.cpp
  enter.cpp
  event.cpp
  exit.cpp
  images.cpp
  kernel.cpp
  mapping_table.cpp
  ordered_index.cpp
  routines.cpp
  rules.cpp
  step.cpp
  update.cpp)
tofrom_one_unit(tofrom_engine)
target_link_libraries(tofrom_engine PUBLIC
  absl::btree absl::flat_hash_map absl::function_ref absl::hash absl::inlined_vector Boost::headers)
