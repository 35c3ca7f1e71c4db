add_library(tofrom_cpu_device MODULE
  declared_variables.cpp
  images.cpp
  initial_value.cpp
  kernels.cpp
  libgomp.cpp
  memory.cpp
  modules.cpp
  plugin.cpp
  queues.cpp
  settings.cpp)
tofrom_one_unit(tofrom_cpu_device)
tofrom_warnings(tofrom_cpu_device)
tofrom_include_path(devices devices_path)
target_include_directories(tofrom_cpu_device PRIVATE "${devices_path}")

# A guest in the user's process, built as the recorder is: a use of libstdc++ or libgomp fails the
# link. It cannot be unloaded, since it may leave an exit handler.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
target_compile_options(tofrom_cpu_device PRIVATE
  -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-plt -U_GLIBCXX_ASSERTIONS)
target_link_options(tofrom_cpu_device PRIVATE
  LINKER:-z,defs LINKER:-z,now LINKER:-z,nodelete LINKER:--as-needed
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
find_package(Threads REQUIRED)
target_link_libraries(tofrom_cpu_device PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)

# libgomp looks for plugins by fixed names, so this one has a folder to itself.
set_target_properties(tofrom_cpu_device PROPERTIES
  OUTPUT_NAME gomp-plugin-nvptx
  SUFFIX .so.1
  LINKER_LANGUAGE C
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tofrom/cpu-device")
install(TARGETS tofrom_cpu_device LIBRARY DESTINATION lib/tofrom/cpu-device)
