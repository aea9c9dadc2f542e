# granary for CPUs.
spack:
  include:
  - ../common.yaml
  specs:
  - granary +openmp
  view: true
