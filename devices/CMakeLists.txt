tofrom_layer(devices)
target_link_libraries(tofrom_devices PUBLIC tofrom::engine absl::btree absl::flat_hash_map
  absl::flat_hash_set absl::node_hash_map PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

add_subdirectory(cpu)
add_subdirectory(gpu)
