tofrom_test(replay
  rule_choice_test.cpp
  summary_test.cpp
  verifier_test.cpp)
