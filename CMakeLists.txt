cmake_minimum_required(VERSION 3.21)
project(tofrom VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug, RelWithDebInfo or MinSizeRel" FORCE)
endif()

option(TOFROM_TESTS "Build the tests, which need GoogleTest" OFF)
option(TOFROM_WERROR "Treat warnings as errors" OFF)
option(TOFROM_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# One static library need not wait for another.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

# Libraries that were found outside the system's folders are still found once tofrom is installed.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Layers.cmake)

add_subdirectory(engine)
add_subdirectory(traces)
add_subdirectory(devices)
add_subdirectory(replay)
add_subdirectory(tools)
include(cmake/Packaging.cmake)

if(TOFROM_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
