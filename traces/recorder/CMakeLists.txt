add_library(tofrom_recorder MODULE
  call.cpp
  definitions.cpp
  gomp/data_tasks.cpp
  gomp/directive.cpp
  gomp/images.cpp
  gomp/kernel_tasks.cpp
  gomp/openacc.cpp
  gomp/openacc_routines.cpp
  gomp/openmp.cpp
  gomp/plugins.cpp
  gomp/runtime.cpp
  gomp/task_pool.cpp
  lifetime.cpp
  llvm/counts.cpp
  llvm/directives.cpp
  llvm/images.cpp
  llvm/ompt_tool.cpp
  llvm/plugins.cpp
  llvm/users_tool.cpp
  loader.cpp
  log.cpp
  names.cpp
  openmp_routines.cpp
  routine.cpp
  turn.cpp)
tofrom_one_unit(tofrom_recorder)
tofrom_warnings(tofrom_recorder)

# It shares headers with these two folders, and links neither.
tofrom_include_path(engine engine_path)
tofrom_include_path(traces traces_path)
target_include_directories(tofrom_recorder PRIVATE "${engine_path}" "${traces_path}")

# Linked as C with no undefined symbols, so that a use of libstdc++ fails the build. Always
# optimised, which removes the checks in the standard headers that would need it.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
target_compile_options(tofrom_recorder PRIVATE
  -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -U_GLIBCXX_ASSERTIONS)
target_link_options(tofrom_recorder PRIVATE LINKER:-z,defs LINKER:-z,now LINKER:--as-needed)
target_link_libraries(tofrom_recorder PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
set_target_properties(tofrom_recorder PROPERTIES
  OUTPUT_NAME tofrom-recorder
  LINKER_LANGUAGE C
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tofrom")
install(TARGETS tofrom_recorder LIBRARY DESTINATION lib/tofrom)
