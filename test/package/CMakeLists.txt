# A sanitized build is not what anyone packages, and its library needs the same flags of its users.
set(forms install deb tarball example)
if(TOFROM_SANITIZE)
  set(forms install)
endif()
foreach(form ${forms})
  add_test(NAME Package.${form}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" ${form} "${PROJECT_BINARY_DIR}" "${programs_dir}")
  set_tests_properties(Package.${form} PROPERTIES LABELS package TIMEOUT 300 SKIP_RETURN_CODE 77
    RESOURCE_LOCK build_folder
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE=${CMAKE_COMMAND};CPACK=${CMAKE_CPACK_COMMAND}")
endforeach()
