add_executable(tofrom_ompt_host
  callbacks.cpp entry_points.cpp main.cpp threads.cpp tracing.cpp transfer_memory.cpp)
tofrom_one_unit(tofrom_ompt_host)
# No sanitizer: it runs someone else's tool, and maps memory at a recorded program's addresses.
tofrom_warnings(tofrom_ompt_host)

tofrom_include_path(replay replay_path)
tofrom_include_path(traces traces_path)
target_include_directories(tofrom_ompt_host PRIVATE "${replay_path}" "${traces_path}")
target_link_libraries(tofrom_ompt_host PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
set_target_properties(tofrom_ompt_host PROPERTIES
  OUTPUT_NAME tofrom-ompt-host
  ENABLE_EXPORTS ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tofrom")
install(TARGETS tofrom_ompt_host RUNTIME DESTINATION lib/tofrom)
