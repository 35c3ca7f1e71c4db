tofrom_layer(replay)
target_link_libraries(tofrom_replay
  PUBLIC tofrom::devices tofrom::engine tofrom::traces absl::node_hash_map
  PRIVATE Boost::program_options nlohmann_json::nlohmann_json)
