tofrom_layer(engine)
# Pairs of words packed for the rare paths cost the common ones more than they save.
target_compile_options(tofrom_engine PRIVATE -fno-tree-slp-vectorize)
# With debug information, inlining all of it takes minutes.
target_compile_options(tofrom_engine PRIVATE $<$<CONFIG:Debug>:-O0>)
target_link_libraries(tofrom_engine PUBLIC
  absl::btree absl::flat_hash_map absl::function_ref absl::hash absl::inlined_vector Boost::headers)
