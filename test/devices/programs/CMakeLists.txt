# Built by GCC whatever compiles tofrom. A test is skipped if its program could not be built.
find_program(TOFROM_GCC gcc)
find_program(TOFROM_GFORTRAN gfortran)
if(NOT TOFROM_GCC)
  return()
endif()

set(outputs)
set(host_only -fopenmp -fopenacc -foffload=disable)
set(with_library -L. -ldeclared "-Wl,-rpath,${CMAKE_CURRENT_BINARY_DIR}")

function(tofrom_device_program output compiler source)
  cmake_parse_arguments(PARSE_ARGV 3 program "" "" NEEDS)
  add_custom_command(OUTPUT ${output}
    COMMAND "${compiler}" "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o ${output}
      ${program_UNPARSED_ARGUMENTS}
    DEPENDS ${source} cases.h ${program_NEEDS}
    VERBATIM)
  set(outputs ${outputs} ${output} PARENT_SCOPE)
endfunction()

tofrom_device_program(kernels "${TOFROM_GCC}" kernels.c ${host_only})
tofrom_device_program(queues "${TOFROM_GCC}" queues.c ${host_only})
tofrom_device_program(libdeclared.so "${TOFROM_GCC}" library.c ${host_only} -shared -fPIC)
tofrom_device_program(declared "${TOFROM_GCC}" declared.c ${host_only} ${with_library}
  NEEDS libdeclared.so)
tofrom_device_program(loader "${TOFROM_GCC}" loader.c -ldl)
if(TOFROM_GFORTRAN)
  tofrom_device_program(module_variables "${TOFROM_GFORTRAN}" module_variables.f90 ${host_only})
endif()

# -print-file-name gives the name back unchanged if there is no such file.
execute_process(COMMAND "${TOFROM_GCC}" -print-file-name=accel/nvptx-none/mkoffload
  OUTPUT_VARIABLE mkoffload OUTPUT_STRIP_TRAILING_WHITESPACE)
if(IS_ABSOLUTE "${mkoffload}")
  tofrom_device_program(nvptx_image "${TOFROM_GCC}" nvptx_image.c -fopenmp -fcf-protection=none
    -fno-stack-protector -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80
    -no-pie ${with_library} NEEDS libdeclared.so)
endif()

add_custom_target(device_programs DEPENDS ${outputs})
add_dependencies(devices_tests device_programs)
