# Shared by the environments beside this file.
repos:
  granary: ../spack_repo/granary

packages:
  # The site's MPI knows the network and the scheduler, so Spack builds none.
  # Register it first, for example with `spack external find openmpi`.
  mpi:
    buildable: false
