# granary for AMD GPUs. amdgpu_target is gfx908 for an MI100, gfx90a for an MI250 and gfx942 for an MI300.
spack:
  include:
  - ../common.yaml
  specs:
  - granary +rocm amdgpu_target=gfx90a
  view: true
