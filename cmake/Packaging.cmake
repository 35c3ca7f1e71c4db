# The library, the manual and the packages. Each program and module installs itself. The layout is
# fixed, since the command finds its files by their paths from itself.

add_library(tofrom_library INTERFACE)
set_target_properties(tofrom_library PROPERTIES EXPORT_NAME tofrom)
target_link_libraries(tofrom_library INTERFACE $<LINK_ONLY:tofrom_replay>)
target_compile_features(tofrom_library INTERFACE cxx_std_20)
install(TARGETS tofrom_library tofrom_engine tofrom_traces tofrom_devices tofrom_replay
  EXPORT tofrom ARCHIVE DESTINATION lib/tofrom INCLUDES DESTINATION include)
install(EXPORT tofrom NAMESPACE tofrom:: DESTINATION lib/cmake/tofrom FILE tofrom-targets.cmake)
install(CODE "set(source [[${PROJECT_SOURCE_DIR}]])\nset(staged [[${PROJECT_BINARY_DIR}/public]])")
install(SCRIPT cmake/InstallHeaders.cmake)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(tofrom-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/tofrom-config.cmake "${PROJECT_BINARY_DIR}/tofrom-config-version.cmake"
  DESTINATION lib/cmake/tofrom)

configure_file(tools/flang_host_stub.c share/tofrom/flang_host_stub.c COPYONLY)
install(FILES tools/flang_host_stub.c DESTINATION share/tofrom)

install(FILES README.md CHANGELOG.md DESTINATION share/doc/tofrom)
install(DIRECTORY docs DESTINATION share/doc/tofrom)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The tofrom developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Record, replay and check OpenMP and OpenACC data mapping")
set(CPACK_PACKAGE_FILE_NAME "tofrom-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME tofrom)
set(CPACK_DEBIAN_MAIN_DESCRIPTION
  "tofrom records the mapping calls of an unmodified program, replays them on a
model of the runtime, and shows what moved, from which line, and why.")
# What tofrom-config.cmake looks for. The command does without.
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS "libabsl-dev, libboost-program-options-dev, libdw-dev, \
libfmt-dev, libxxhash-dev, libzstd-dev, nlohmann-json3-dev, pkg-config")
set(CPACK_DEBIAN_HIP_DESCRIPTION "The back end for AMD cards.")
set(CPACK_DEBIAN_HIP_PACKAGE_DEPENDS "tofrom (= ${PROJECT_VERSION})")

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_BINARY_DIR}/" "^${PROJECT_SOURCE_DIR}/build/")
include(CPack)
