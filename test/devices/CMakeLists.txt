tofrom_test(devices)
add_dependencies(devices_tests tofrom_cpu_device)
target_compile_definitions(devices_tests PRIVATE
  TOFROM_CPU_DEVICE="$<TARGET_FILE:tofrom_cpu_device>"
  TOFROM_DEVICE_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/programs"
  TOFROM_READELF="${CMAKE_READELF}"
  TOFROM_NM="${CMAKE_NM}")
add_subdirectory(programs)
