tofrom_test(traces
  formats_test.cpp
  gomp_decoder_test.cpp
  llvm_decoder_test.cpp
  text_reader_test.cpp)
