"""Batch scripts. ci/check-slurm submits one to a real Slurm."""

import shutil
import subprocess

import pytest

SITE = ["--nodes", 3, "--gpus-per-node", 4, "--gpu-type", "a100", "--time", "1h30m", "--account", "p1", "--queue",
        "gpu",
        "--memory", "64G", "--modules", "gcc/12,cuda"]
AWKWARD = ["$(touch ran)", "`touch ran`", "a b'c\"d\\", "x\n#SBATCH --nodes=99\n#PBS -q other", "", "[1,2]", "*", "~",
           "--",
           "; touch ran", "µ“", "-o"]


def directives(script):
    return [line.split(maxsplit=1)[1] for line in script.splitlines() if line.startswith(("#SBATCH", "#PBS"))]


def test_slurm_script_has_the_sites_choices_and_this_program(granary):
    script = granary.run("jobscript", "--scheduler", "slurm", *SITE, "--", "jacobi", "-o", "out.h5").stdout
    assert {"--nodes=3", "--ntasks-per-node=4", "--gpus-per-node=a100:4", "--time=01:30:00", "--account=p1",
            "--partition=gpu", "--mem=65536M", "--signal=USR1@120"} < set(directives(script))
    assert "module load gcc/12 cuda" in script and "srun --ntasks=12" in script
    assert "/granary jacobi -o out.h5" in script
    assert "--signal" not in granary.run("jobscript", "--scheduler", "slurm", "--", "granary", "run").stdout


def test_pbs_script_has_the_sites_choices(granary, on_gpu):
    script = granary.run("jobscript", "--scheduler", "pbs", *SITE, "--", "run").stdout
    assert {f"-l select=3:ncpus=16:mpiprocs=4:ompthreads={1 if on_gpu else 4}:ngpus=4:gpu_type=a100:mem=65536mb",
            "-l walltime=01:30:00", "-A p1", "-q gpu"} < set(directives(script))


def test_pbs_script_runs_with_this_machines_mpi(granary):
    (granary.folder / "job").write_text(granary.run(
        "jobscript", "--scheduler", "pbs", "--cores-per-rank", 1, "--launcher", granary.command(ranks=1)[0], "--",
        "stream", "-n", 1000, "-o", "out.h5").stdout)
    subprocess.run(["bash", granary.folder / "job"], env={**granary.environment, "PBS_O_WORKDIR": str(granary.folder)},
                   check=True)
    assert granary.json("show", "out.h5")["provenance"]["ranks"][0]["cores"] == "1"


@pytest.mark.parametrize("scheduler", ["slurm", "pbs"])
def test_arguments_stay_text(granary, scheduler):
    words = ["jobscript", "--scheduler", scheduler, "--launcher", "env", "--", "printf", "%s\\0"]
    script = granary.run(*words, *AWKWARD).stdout
    assert directives(script) == directives(granary.run(*words).stdout)
    printed = subprocess.run(["bash", "-c", script], cwd=granary.folder,
                             env={**granary.environment, "PBS_O_WORKDIR": "."},
                             capture_output=True, check=True).stdout
    assert printed.decode().split("\0")[:-1] == AWKWARD and not (granary.folder / "ran").exists()


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
@pytest.mark.parametrize("scheduler", ["slurm", "pbs"])
@pytest.mark.parametrize("words", [["--", "run"], [*SITE, "--launcher", "mpirun", "--", "echo", *AWKWARD]],
                         ids=["plain", "full"])
def test_scripts_pass_shellcheck(granary, scheduler, words):
    subprocess.run(["shellcheck", "-"],
                   input=granary.run("jobscript", "--scheduler", scheduler, *words).stdout.encode(), check=True)


@pytest.mark.parametrize("words, cause", [
    (["--account", "a\n#SBATCH --mail-user=x", "--", "run"], "--account: found"),
    (["--partition", "a --exclusive", "--", "run"], "a name of letters"),
    (["--gpu-type", "a:ngpus=9", "--", "run"], "--gpu-type"),
    (["--memory", "lots", "--", "run"], "such as 64G"),
    (["--time", "soon", "--", "run"], "as in 90s"),
    (["--", "run", "--sise", "small"], "Did you mean --size"),
    ([], "a command is wanted"),
])
def test_bad_requests_are_refused(granary, words, cause):
    assert cause in granary.refusal("jobscript", "--scheduler", "slurm", *words)
