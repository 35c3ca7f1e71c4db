# Each top-level folder is a target that can include only itself and what it links.

function(tofrom_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wformat=2
    -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough
    $<$<BOOL:${TOFROM_WERROR}>:-Werror>)
endfunction()

# For everything but the recorder, which is loaded into programs that have no sanitizer.
function(tofrom_options target)
  tofrom_warnings(${target})
  if(TOFROM_SANITIZE)
    # The checks that are left out would take longer to compile than all the others. Most of their
    # faults crash anyway.
    set(flags -fsanitize=address,undefined -fno-sanitize-recover=all
      -fno-sanitize=null,alignment,vptr,pointer-overflow,object-size,returns-nonnull-attribute)
    target_compile_options(${target} PRIVATE ${flags} -O0
      $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
    target_link_options(${target} PRIVATE ${flags})
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
  endif()
endfunction()

# Sets `result` to an include path that holds the named folder alone, as a link.
function(tofrom_include_path folder result)
  set(path "${PROJECT_BINARY_DIR}/include/${folder}")
  file(MAKE_DIRECTORY "${path}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${path}/${folder}" SYMBOLIC)
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

# Makes the library tofrom::FOLDER from the folder's sources, but for subfolders that have a
# CMakeLists.txt of their own.
function(tofrom_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
  file(GLOB others CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
  foreach(other ${others})
    get_filename_component(other ${other} DIRECTORY)
    list(FILTER sources EXCLUDE REGEX "^${other}/")
  endforeach()
  tofrom_include_path(${folder} path)
  if(sources)
    add_library(tofrom_${folder} STATIC ${sources})
    target_include_directories(tofrom_${folder} PUBLIC "$<BUILD_INTERFACE:${path}>")
    tofrom_options(tofrom_${folder})
    tofrom_unit_for_each_folder(tofrom_${folder})
  else()
    add_library(tofrom_${folder} INTERFACE)
    target_include_directories(tofrom_${folder} INTERFACE "$<BUILD_INTERFACE:${path}>")
  endif()
  add_library(tofrom::${folder} ALIAS tofrom_${folder})
endfunction()

# Most of the time of compiling or linting a file goes to the headers that its neighbours include
# too. Turn this off for quicker rebuilds of one file, or for an editor's compile commands.
option(TOFROM_UNITY "Compile several files as one unit" ON)

# Compiles a target as one unit, so that its hot paths also inline across files.
function(tofrom_one_unit target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TOFROM_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

function(tofrom_unit_for_each_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TOFROM_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    get_filename_component(folder "top/${source}" DIRECTORY)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Compiles the subfolders that follow as one unit with `folder`, as they use the same templates.
function(tofrom_join_units folder)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  string(MAKE_C_IDENTIFIER "top/${folder}" group)
  string(REGEX REPLACE "_+$" "" group "${group}")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endfunction()

# For a unit whose time goes to the system or to another program, and which is quicker to build so.
function(tofrom_optimise_less target folder)
  set_source_files_properties(
    "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_top_${folder}_cxx.cxx"
    PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endfunction()
