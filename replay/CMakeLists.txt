tofrom_layer(replay)
tofrom_join_units(. verify listing library)
tofrom_join_units(check explain)
tofrom_join_units(whatif changes device report)
tofrom_join_units(summary fuzz ompt ranks reduce runtimes)
tofrom_optimise_less(tofrom_replay summary)

file(GLOB machines CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/devices/machines/*.ini")
tofrom_embed(tofrom_replay machines ${machines})
set(page "${CMAKE_CURRENT_SOURCE_DIR}/report/page")
file(GLOB scripts CONFIGURE_DEPENDS "${page}/*.js")
tofrom_embed(tofrom_replay page_frame "${page}/frame.html" "${page}/style.css")
tofrom_embed(tofrom_replay page_scripts ${scripts})
tofrom_embed(tofrom_replay chart_js "${TOFROM_CHART_JS}" "${TOFROM_CHART_JS_LICENSE}")
install(FILES "${TOFROM_CHART_JS_LICENSE}" DESTINATION share/doc/tofrom RENAME chart.js.copyright)
target_link_libraries(tofrom_replay
  PUBLIC tofrom::devices tofrom::engine tofrom::traces absl::node_hash_map
  PRIVATE Boost::program_options nlohmann_json::nlohmann_json)

add_subdirectory(ompt_host)
