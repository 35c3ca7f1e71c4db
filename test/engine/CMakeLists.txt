tofrom_test(engine)
