tofrom_layer(replay
  listing/event_listing.cpp
  listing/table_dump.cpp
  replay.cpp
  rule_choice.cpp
  summary/breakdown.cpp
  summary/json.cpp
  summary/text.cpp
  text_table.cpp
  verify/verifier.cpp
  wording.cpp)
target_link_libraries(tofrom_replay
  PUBLIC tofrom::devices tofrom::engine tofrom::traces absl::node_hash_map
  PRIVATE Boost::program_options nlohmann_json::nlohmann_json)
