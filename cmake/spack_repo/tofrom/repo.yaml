repo:
  namespace: tofrom
  api: v2.0
