"""The Spack package of the source tree that this file lies in."""

import itertools
import json
import pathlib
import subprocess
from typing import List, Optional

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage
from spack_repo.builtin.packages.kokkos.package import Kokkos

from spack.package import EnvironmentModifications, Executable, conflicts, depends_on, extends, license, requires
from spack.package import variant, version, when

SOURCE = pathlib.Path(__file__).resolve().parents[5]

# What makes each BLAS share Kokkos's OpenMP threads. Spack's defaults for them use one core.
THREADED_BLAS = {
    "amdblis": "threads=openmp",
    "armpl-gcc": "threads=openmp",
    "blis": "threads=openmp",
    "cray-libsci": "+openmp",
    "intel-oneapi-mkl": "threads=openmp",
    "nvpl-blas": "threads=openmp",
    "openblas": "threads=openmp",
}


def checked_out_commit() -> Optional[str]:
    """The commit at SOURCE's HEAD, or None if SOURCE is not a clone that git can read."""
    # An archive may have been unpacked inside another repository, which git would then answer for.
    if not (SOURCE / ".git").exists():
        return None
    try:
        output = subprocess.check_output(["git", "rev-parse", "--verify", "--quiet", "HEAD"], cwd=str(SOURCE))
    except (OSError, subprocess.CalledProcessError):
        return None
    return output.decode().strip()


COMMIT = checked_out_commit()


class Granary(CMakePackage, CudaPackage, ROCmPackage):  # type: ignore[misc]
    """Verified benchmarks and solvers for CPUs and GPUs from one Kokkos source."""

    license("BSD-3-Clause")

    if COMMIT:
        git = SOURCE.as_uri()
        version("0.1.0", commit=COMMIT)
    else:
        # There is nothing to fetch: CMake reads SOURCE in place, and writes only to Spack's stage.
        has_code = False
        root_cmakelists_dir = str(SOURCE)
        version("0.1.0")

    variant("openmp", default=True, description="Run the kernels on CPU threads")
    for gpu in ("+cuda", "+rocm"):
        variant("openmp", default=False, when=gpu, description="Give Kokkos an OpenMP host back end beside the GPU's")

    variant("fftw", default=True, when="~cuda ~rocm", description="Run `granary fft` on FFTW, which is under the GPL")

    variant("hdf4", default=True, description="Read ISIS's muSR data in HDF4")

    variant("python", default=False, description="Build the Python module")

    conflicts("%gcc@:10", msg="C++20 and std::from_chars for doubles need GCC 11 or later")
    conflicts("+cuda +rocm", msg="a build has one GPU back end: install +cuda and +rocm as two specs")
    conflicts("+cuda cuda_arch=none", msg="+cuda needs the GPU's architecture, such as cuda_arch=80 for an A100")
    conflicts(
        "+rocm amdgpu_target=none", msg="+rocm needs the GPU's architecture, such as amdgpu_target=gfx90a for an MI250"
    )

    for gpu, key, offered, known, takers in (
        ("+cuda", "cuda_arch", CudaPackage.cuda_arch_values, Kokkos.spack_cuda_arch_map, ("kokkos", "kokkos-kernels")),
        # Kokkos Kernels has no ROCm variants: it takes the back end and the target from Kokkos. rocBLAS and hipFFT are
        # left at `auto`, every target, which is also what the site's ROCm has.
        ("+rocm", "amdgpu_target", ROCmPackage.amdgpu_targets, Kokkos.amdgpu_arch_map, ("kokkos",)),
    ):
        for arch in offered:
            if arch in known:
                for taker in takers:
                    depends_on(f"{taker} {gpu} {key}={arch}", when=f"{gpu} {key}={arch}")
            else:
                conflicts(f"{gpu} {key}={arch}", msg=f"Kokkos has no {key}={arch}: choose from {', '.join(known)}")
        for first, second in itertools.combinations(known, 2):
            conflicts(
                f"{gpu} {key}={first},{second}",
                msg=f"Kokkos takes one {key} per build: install {key}={first} and {key}={second} as two specs",
            )

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("nlohmann-json@3.10:", type="build")
    depends_on("random123", type="build")
    depends_on("googletest@1.11: +gmock", type="test")

    depends_on("fmt@9:")
    depends_on("hdf@4.2.15: +shared", when="+hdf4")
    depends_on("hdf5@1.10:")
    depends_on("hwloc")
    depends_on("lz4")
    depends_on("mpi")
    depends_on("pugixml@1.11:")
    depends_on("zlib-api")
    depends_on("zstd")

    with when("+python"):
        extends("python")
        depends_on("python@3.9:", type=("build", "link", "run"))
        depends_on("py-pybind11@2.10:", type="build")
        depends_on("py-numpy@1.23:", type="run")
        depends_on("kokkos +shared")  # a static one need not be position-independent
        depends_on("kokkos-kernels +shared")

    # The kernels run on Kokkos's default execution space, so Kokkos must have no back end that outranks ours.
    depends_on("kokkos@3.4: ~cmake_lang ~sycl")
    # Naming a variant that later versions have dropped would rule those versions out.
    depends_on("kokkos ~openmptarget", when="^kokkos@:5.0")
    depends_on("kokkos-kernels@3.4:")
    depends_on("kokkos ~cuda", when="~cuda")
    depends_on("kokkos ~rocm", when="~rocm")
    depends_on("kokkos +serial ~hpx ~openmp ~threads", when="~openmp ~cuda ~rocm")

    with when("+openmp"):
        depends_on("kokkos +openmp")
        depends_on("kokkos-kernels +openmp")

    with when("~cuda ~rocm"):
        depends_on("kokkos-kernels +blas")
        depends_on("blas")

    depends_on("fftw@3.3: ~mpi precision=float,double", when="+fftw")
    depends_on("fftw +openmp", when="+fftw +openmp")

    for library, threads in THREADED_BLAS.items():
        requires(
            f"^{library} {threads}",
            when=f"+openmp ~cuda ~rocm ^[virtuals=blas] {library}",
            msg=f"LU needs a BLAS that runs on OpenMP threads: use {library} {threads}",
        )

    with when("+cuda"):
        depends_on("cuda@12:")  # the first nvcc with C++20
        depends_on("kokkos +cuda +wrapper")
        depends_on("kokkos +cuda_lambda", when="^kokkos@:4")
        depends_on("kokkos-kernels +cuda +cublas")

    with when("+rocm"):
        # Without a bound, the concretizer falls back to 4.2 merely to do without rocThrust.
        depends_on("kokkos@4.3: +rocm")
        depends_on("kokkos-kernels +rocblas")
        depends_on("hipfft")

    sanity_check_is_file = ["bin/granary"]

    @property
    def backend(self) -> str:
        """The value of GRANARY_BACKEND."""
        for name, backend in (("+cuda", "cuda"), ("+rocm", "hip"), ("+openmp", "openmp")):
            if self.spec.satisfies(name):
                return backend
        return "serial"

    @property
    def uses_cray_gpu_transport(self) -> bool:
        """Whether the site has declared its Cray MPICH with this build's kind of GPU."""
        return any(self.spec.satisfies(f"{gpu} ^cray-mpich {gpu}") for gpu in ("+cuda", "+rocm"))

    def cmake_args(self) -> List[str]:
        spec = self.spec
        args = [
            self.define("GRANARY_BACKEND", self.backend),
            self.define("GRANARY_ENABLE_FFTW", spec.satisfies("+fftw")),
            self.define("GRANARY_ENABLE_HDF4", spec.satisfies("+hdf4")),
            self.define("GRANARY_ENABLE_NATIVE", False),  # Spack's target chooses the instruction set
            self.define("GRANARY_ENABLE_TESTS", self.run_tests),
            self.define("HDF5_PREFER_PARALLEL", spec["hdf5"].satisfies("+mpi")),
            self.define("MPI_CXX_COMPILER", spec["mpi"].mpicxx),
        ]
        if spec.satisfies("+python"):
            args.append(self.define("GRANARY_ENABLE_PYTHON", True))
            args.append(self.define("GRANARY_PYTHON_INSTALL_DIR", spec["python"].package.platlib))
            args.append(self.define("Python_EXECUTABLE", spec["python"].command.path))
        # CUDA keeps Spack's compiler: kokkos_launch_compiler sends just the files with kernels to nvcc.
        if spec.satisfies("+rocm"):
            args.append(self.define("CMAKE_CXX_COMPILER", spec["hip"].hipcc))
        # Cray MPICH reads device memory only through its GPU transport library, which nothing calls by name.
        if self.uses_cray_gpu_transport:
            transport = spec["cray-mpich"].package.gtl_lib
            flags = [*transport["ldflags"], "-Wl,--push-state,--no-as-needed", *transport["ldlibs"], "-Wl,--pop-state"]
            args.append(self.define("CMAKE_CXX_STANDARD_LIBRARIES", " ".join(flags)))
        return args

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        if self.uses_cray_gpu_transport:
            env.set("MPICH_GPU_SUPPORT_ENABLED", "1")

    def test_suite_small(self) -> None:
        """run the small suite and check that every result is verified"""
        granary = Executable(self.prefix.bin.granary)
        results = json.loads(granary("run", "--size", "small", "--json", output=str))["results"]
        assert results, "granary run reported no results"
        for result in results:
            print(f"{result['name']}: {result['value']:.4g} {result['unit']}")
            assert result["verified"], f"{result['name']} failed its verification"
