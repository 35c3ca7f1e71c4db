tofrom_test(traces)
