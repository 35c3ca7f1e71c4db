# Everything comes from the system; tools/install-packages lists Debian's names.
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(absl CONFIG REQUIRED)
find_package(CLI11 2.1 CONFIG REQUIRED)
find_package(fmt 8.1 CONFIG REQUIRED)
find_package(nlohmann_json 3.9 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
find_package(Threads REQUIRED)

# Reports hold a copy of it.
find_file(TOFROM_CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js
  DOC "chart.min.js of Chart.js 3" REQUIRED)
find_file(TOFROM_CHART_JS_LICENSE copyright PATH_SUFFIXES share/doc/libjs-chart.js
  DOC "The license of Chart.js" REQUIRED)
