repo:
  namespace: granary
  api: v2.2
