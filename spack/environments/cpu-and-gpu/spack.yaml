# A CPU build and a GPU build side by side, each in a view of its own: cpu/bin/granary and gpu/bin/granary.
spack:
  include:
  - ../common.yaml
  specs:
  - granary +openmp ~cuda ~rocm
  - granary +cuda cuda_arch=80  # for AMD GPUs: granary +rocm amdgpu_target=gfx90a
  concretizer:
    unify: when_possible  # two builds of Kokkos, and one of whatever they can share
  view:
    cpu:
      root: cpu
      select: [granary ~cuda ~rocm]
      link: roots
    gpu:
      root: gpu
      select: [granary +cuda, granary +rocm]
      link: roots
