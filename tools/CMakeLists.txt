file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tofrom ${sources})
tofrom_one_unit(tofrom)
# It only parses and prints, and CLI11 is slow to optimise.
target_compile_options(tofrom PRIVATE $<$<CONFIG:Release>:-O1>)
tofrom_options(tofrom)
tofrom_include_path(tools tools_path)
target_include_directories(tofrom PRIVATE "${tools_path}")
target_link_libraries(tofrom PRIVATE tofrom::replay CLI11::CLI11)
target_link_options(tofrom PRIVATE LINKER:--as-needed)
target_compile_definitions(tofrom PRIVATE
  TOFROM_VERSION="${PROJECT_VERSION}"
  TOFROM_RECORDER_NAME="$<TARGET_FILE_NAME:tofrom_recorder>"
  TOFROM_CPU_DEVICE_NAME="cpu-device/$<TARGET_FILE_NAME:tofrom_cpu_device>")
add_dependencies(tofrom tofrom_cpu_device tofrom_gpu_devices tofrom_recorder tofrom_runner
  tofrom_ompt_host)
set_target_properties(tofrom PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
install(TARGETS tofrom RUNTIME DESTINATION bin)

set(manual "${PROJECT_BINARY_DIR}/manual")
file(MAKE_DIRECTORY "${manual}")
function(tofrom_manual form folder name)
  add_custom_command(TARGET tofrom POST_BUILD COMMAND tofrom manual ${form} > "${manual}/${name}"
    VERBATIM)
  install(FILES "${manual}/${name}" DESTINATION share/${folder})
endfunction()
tofrom_manual(man man/man1 tofrom.1)
tofrom_manual(bash bash-completion/completions tofrom)
tofrom_manual(zsh zsh/vendor-completions _tofrom)
tofrom_manual(fish fish/vendor_completions.d tofrom.fish)
