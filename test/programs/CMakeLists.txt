# Builds the programs that the tests of the command record. Gives the caller `programs_dir`, and
# `programs_missing`, which says why there are none.

set(TOFROM_PROGRAMS_DIR "" CACHE PATH "Test programs of another build, to use instead of building")
add_custom_target(test_programs)
set(programs_missing "" PARENT_SCOPE)
if(TOFROM_PROGRAMS_DIR)
  get_filename_component(given "${TOFROM_PROGRAMS_DIR}" ABSOLUTE BASE_DIR "${PROJECT_SOURCE_DIR}")
  set(programs_dir "${given}" PARENT_SCOPE)
  return()
endif()
set(out "${CMAKE_CURRENT_BINARY_DIR}")
set(programs_dir "${out}" PARENT_SCOPE)

macro(tofrom_find_compiler variable name)
  find_program(${variable} ${name})
  if(NOT ${variable})
    set(programs_missing "${name} was not found" PARENT_SCOPE)
    return()
  endif()
endmacro()
tofrom_find_compiler(TOFROM_CLANG clang-22)
tofrom_find_compiler(TOFROM_CLANGXX clang++-22)
tofrom_find_compiler(TOFROM_FLANG flang-22)
tofrom_find_compiler(TOFROM_GCC gcc)
tofrom_find_compiler(TOFROM_GXX g++)
tofrom_find_compiler(TOFROM_GFORTRAN gfortran)
pkg_check_modules(open_mpi QUIET ompi-c)
if(NOT open_mpi_FOUND)
  set(programs_missing "Open MPI was not found" PARENT_SCOPE)
  return()
endif()

file(REAL_PATH "${TOFROM_CLANG}" clang)
get_filename_component(llvm_lib "${clang}/../../lib" ABSOLUTE)
if(NOT EXISTS "${llvm_lib}/libomptarget.so")
  set(programs_missing "${llvm_lib}/libomptarget.so was not found" PARENT_SCOPE)
  return()
endif()
execute_process(COMMAND "${TOFROM_CLANG}" -dumpmachine
  OUTPUT_VARIABLE triple OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

set(here "${CMAKE_CURRENT_SOURCE_DIR}")
set(openmp -fopenmp "-Wl,-rpath,${llvm_lib}")
set(offload ${openmp} -fopenmp-targets=${triple})
set(c_options "-I${here}" -lm -ldl -lpthread)
file(GLOB headers CONFIGURE_DEPENDS *.h findings/*.h)

# Builds `name` from `source` with the compiler and options that follow.
function(tofrom_program name source compiler)
  get_filename_component(folder "${out}/${name}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  set(inputs ${ARGN})
  list(FILTER inputs INCLUDE REGEX "\\.[co]$")
  add_custom_command(OUTPUT "${out}/${name}"
    COMMAND "${compiler}" "${here}/${source}" -o "${out}/${name}" ${ARGN}
    DEPENDS "${here}/${source}" ${headers} ${inputs}
    COMMENT "Building test program ${name}" VERBATIM)
  target_sources(test_programs PRIVATE "${out}/${name}")
endfunction()

function(tofrom_offload_program name source)
  tofrom_program(${name} ${source} "${TOFROM_CLANG}" -g ${offload} ${c_options} ${ARGN})
endfunction()

tofrom_program(flang_host_stub.o ../../tools/flang_host_stub.c "${TOFROM_CLANG}" -c -fPIC)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${here}" aborts/* cases/* llvm/* threads/*)
foreach(source ${sources} findings/openmp.c findings/classes.cpp findings/arrays.f90)
  string(REGEX REPLACE "\\.[^.]*$" "" name "${source}")
  if(source MATCHES "\\.c$")
    tofrom_offload_program(${name} ${source})
  elseif(source MATCHES "\\.cpp$")
    tofrom_program(${name} ${source} "${TOFROM_CLANGXX}" -g ${offload} ${c_options})
  elseif(source MATCHES "\\.f90$")
    file(MAKE_DIRECTORY "${out}/modules/${name}")
    tofrom_program(${name} ${source} "${TOFROM_FLANG}" -g ${offload} -fopenmp-version=52
      -module-dir "${out}/modules/${name}"
      -Xoffload-linker "${out}/flang_host_stub.o")
  endif()
endforeach()

tofrom_offload_program(findings/vectorised findings/vectorised.c -O2)
tofrom_offload_program(directive_loop ../benchmarks/directive_loop.c -O2)
foreach(name deaths dimensions processes sample)
  tofrom_offload_program(scenarios/${name} scenarios/${name}.c)
endforeach()
list(TRANSFORM open_mpi_INCLUDE_DIRS PREPEND -I)
tofrom_offload_program(scenarios/halo scenarios/halo.c
  ${open_mpi_INCLUDE_DIRS} ${open_mpi_LINK_LIBRARIES})
tofrom_offload_program(scenarios/sample_without_g scenarios/sample.c -g0)
tofrom_offload_program(scenarios/sample_with_tool scenarios/sample.c "${here}/scenarios/tool.c")
tofrom_offload_program(scenarios/library.so scenarios/library.c -shared -fPIC)
tofrom_program(scenarios/tool.so scenarios/tool.c "${TOFROM_CLANG}" -shared -fPIC)
tofrom_program(scenarios/full_tool.so scenarios/full_tool.c "${TOFROM_CLANG}" -shared -fPIC)
tofrom_program(scenarios/loader scenarios/loader.c "${TOFROM_CLANG}" ${c_options})
tofrom_program(scenarios/plain scenarios/plain.c "${TOFROM_CLANG}")
tofrom_program(scenarios/plain_static scenarios/plain.c "${TOFROM_CLANG}" -static)
tofrom_program(scenarios/plain_openmp scenarios/plain.c "${TOFROM_CLANG}" ${openmp})
tofrom_program(scenarios/libgomp scenarios/libgomp.c "${TOFROM_GCC}" -fopenmp -foffload=disable)

function(tofrom_gcc_program name source)
  set(options -g -fopenmp -fopenacc -foffload=disable ${ARGN})
  if(source MATCHES "\\.c$")
    tofrom_program(${name} ${source} "${TOFROM_GCC}" ${options} ${c_options})
  elseif(source MATCHES "\\.cpp$")
    tofrom_program(${name} ${source} "${TOFROM_GXX}" ${options} ${c_options})
  elseif(source MATCHES "\\.f(90)?$")
    file(MAKE_DIRECTORY "${out}/modules/${name}")
    tofrom_program(${name} ${source} "${TOFROM_GFORTRAN}" ${options} "-J${out}/modules/${name}")
  endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${here}" gcc/* gcc_cases/* gcc_threads/*)
foreach(source ${sources} scenarios/gcc_errors.c scenarios/gcc_sample.c
    findings/openacc.c findings/acc_arrays.f90)
  string(REGEX REPLACE "\\.[^.]*$" "" name "${source}")
  tofrom_gcc_program(${name} ${source})
endforeach()
# The programs of LLVM's folders that GCC also accepts and runs, to compare the two compilers.
foreach(source
    cases/adjacent_pieces_fixed.c cases/dead_stack_entry_fixed.c cases/descriptor_each_launch.f90
    cases/freed_while_mapped_fixed.c cases/refcount_hides_copy_back_fixed.c
    cases/swap_leaves_attachment_fixed.cpp llvm/arrays.f90 llvm/descriptors.f90
    llvm/nowait_chains.c llvm/pointer_attach.c llvm/recreate_large_pointee.c llvm/refcounts.c
    findings/openmp.c)
  string(REGEX REPLACE "\\.[^.]*$" "" name "${source}")
  tofrom_gcc_program(by_gcc/${name} ${source})
endforeach()
tofrom_gcc_program(scenarios/gcc_library.so scenarios/gcc_library.c -shared -fPIC)
foreach(name evidence harmless loops)
  tofrom_offload_program(scenarios/${name} scenarios/${name}.c)
  tofrom_gcc_program(scenarios/gcc_${name} scenarios/${name}.c)
endforeach()
tofrom_gcc_program(scenarios/gcc_deaths scenarios/deaths.c)
tofrom_gcc_program(scenarios/gcc_deaths_with_asan scenarios/deaths.c -fsanitize=address -static-libasan)
tofrom_gcc_program(scenarios/gcc_harmless_with_asan scenarios/harmless.c -fsanitize=address)
tofrom_program(scenarios/loader_with_runpath scenarios/loader.c "${TOFROM_GCC}" ${c_options}
  "-Wl,--enable-new-dtags,-rpath,$ORIGIN")
foreach(name next plugin-next)
  tofrom_program(sessions/libgomp-${name}.so scenarios/sessions.c "${TOFROM_GCC}" -shared -fPIC -ldl
    "-Wl,-rpath,$ORIGIN")
endforeach()
tofrom_program(counting/libgomp-plugin-nvptx.so.1 scenarios/counting_plugin.c "${TOFROM_GCC}"
  -shared -fPIC -Wl,--no-as-needed $<TARGET_FILE:tofrom_cpu_device> -ldl)

foreach(source variables.c members.cpp arrays.f90 fixed_form.f)
  get_filename_component(name ${source} NAME_WE)
  tofrom_gcc_program(names/${name} names/${source})
  tofrom_gcc_program(names/${name}_optimised names/${source} -O2)
endforeach()
tofrom_gcc_program(names/variables_without_g names/variables.c -g0)
tofrom_gcc_program(names/variables_split names/variables.c -gsplit-dwarf)
tofrom_gcc_program(names/arrays_split names/arrays.f90 -gsplit-dwarf -gdwarf-4)
tofrom_gcc_program(names/reloader names/reloader.c -Wl,--no-as-needed)
foreach(name first again)
  tofrom_gcc_program(names/${name}.so names/library.c -shared -fPIC -DNAME=${name})
endforeach()
tofrom_program(names/implicit names/implicit.f90 "${TOFROM_FLANG}" -g ${offload}
  -Xoffload-linker "${out}/flang_host_stub.o")
