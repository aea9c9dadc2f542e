# granary for NVIDIA GPUs. cuda_arch is 75 for a T4, 80 for an A100, 86 for an A40 and 90 for an H100.
spack:
  include:
  - ../common.yaml
  specs:
  - granary +cuda cuda_arch=80
  view: true
