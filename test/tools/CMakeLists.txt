tofrom_test(tools ../support/command_fixture.cpp)
target_link_libraries(tools_tests PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(tools_tests tofrom test_programs)
target_compile_definitions(tools_tests PRIVATE
  TOFROM_COMMAND="$<TARGET_FILE:tofrom>"
  TOFROM_RECORDER="$<TARGET_FILE:tofrom_recorder>"
  TOFROM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  TOFROM_PROGRAMS_DIR="${programs_dir}"
  TOFROM_PROGRAMS_MISSING="${programs_missing}"
  TOFROM_WANTS_GPU=$<BOOL:${TOFROM_GPU}>
  TOFROM_CXX="${CMAKE_CXX_COMPILER}"
  TOFROM_READELF="${CMAKE_READELF}"
  TOFROM_NM="${CMAKE_NM}"
  TOFROM_ENGINE_INCLUDES="$<JOIN:$<TARGET_PROPERTY:tofrom_engine,INCLUDE_DIRECTORIES>,:>"
  TOFROM_TRACES_INCLUDES="$<JOIN:$<TARGET_PROPERTY:tofrom_traces,INCLUDE_DIRECTORIES>,:>")
