tofrom_test(replay)
