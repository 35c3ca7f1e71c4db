tofrom_test(engine
  attach_test.cpp
  constructs_test.cpp
  directives_test.cpp
  mapping_table_test.cpp
  routines_test.cpp
  rules_test.cpp
  threads_test.cpp)
