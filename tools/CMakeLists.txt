add_executable(tofrom main.cpp record_command.cpp replay_command.cpp)
tofrom_options(tofrom)
tofrom_include_path(tools tools_path)
target_include_directories(tofrom PRIVATE "${tools_path}")
target_link_libraries(tofrom PRIVATE tofrom::replay CLI11::CLI11)
target_link_options(tofrom PRIVATE LINKER:--as-needed)
target_compile_definitions(tofrom PRIVATE
  TOFROM_VERSION="${PROJECT_VERSION}"
  TOFROM_RECORDER_FROM_BIN="../lib/tofrom/$<TARGET_FILE_NAME:tofrom_recorder>"
  TOFROM_CPU_DEVICE_FROM_BIN="../lib/tofrom/cpu-device/$<TARGET_FILE_NAME:tofrom_cpu_device>")
add_dependencies(tofrom tofrom_cpu_device tofrom_recorder)
set_target_properties(tofrom PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
install(TARGETS tofrom RUNTIME DESTINATION bin)
