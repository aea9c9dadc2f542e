"""Gives each parser a folder, with sound inputs in its corpus/ and the files that those refer to.

    python3 tests/fuzz/seeds.py FOLDER
"""

import importlib
import io
import shutil
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/program"))
musr = importlib.import_module("musr_files")
spectra = importlib.import_module("spectrum_files")
wilson = importlib.import_module("wilson_files")


def example(name):
    return (ROOT / "examples" / name).read_text()


def npy(array):
    saved = io.BytesIO()
    np.save(saved, array)
    return saved.getvalue()


def seeds():
    counts = musr.simulated(bins=130)

    def runs(*words):
        return [writer(counts) for word, _, writer in musr.FORMATS.values() if word in words]

    links = wilson.random_links([2, 2, 2, 2])
    case = {"t_srce": [0, 0, 0, 1], "mass": 0.1, "boundary": [1, 1, 1, -1], "wvf_param": 1, "wvfIntPar": 4,
            "anisotropy": {"nu": 1, "xi_0": 2}}
    classes = ["Uniform", "Ylm 2 1 1", "Zlm 1 0 1 1 0 0.4", "Flatte 0.98 0.2 0.8 2 3 0.1 0.5 0.49 0.49 1"]
    return {
        "formula": ["h*gauss(x,m,s) + b", "a*exp(-x/t)^2 - 1.5e3*sin(pi*x)**-b", "max(0, erfc(x))/sqrt(abs(log(c)))",
                    "integral(F(t) * voigt(x,t,s,g), t, 0, inf); k = 2; F(u) = expgauss(u,0,1,k)"],
        "functions": [example("user-functions.txt"), "Title\nBell(s) = exp(-(s*x)^2/2); k = 1 # why\n  + 2\n"],
        "fit-table": ["counts\n1\n2\n3\n", "x;y\n1;2,5\n2;\n3;n/a\n4;5\n"],
        "fit-npy": [npy(np.arange(5, dtype="u2")), npy(np.ones((2, 4))), npy(np.ones((9, 9), "i1", order="F"))],
        "spe": [spectra.spe([1, 2, 3], 4, "1.5 0.3 1e-7")],
        "histogram": [
            spectra.root_file(None, h=spectra.root_histogram([[1, 2]], [0, 1, 3], [0, 1], "D", [[2, 0]])),
            *(spectra.root_file(method, h=spectra.root_histogram([1, 2], [0, 1, 2]))
              for method in [b"ZL", b"L4", b"ZS"])],
        "columns": [example("cooling.csv"), "Title\nx;y;dy\n1,5;2.000,25;1\n\n2;\"3\";4\n", "# x y\n1\t2D3\n3\t-4\r\n"],
        "matrix-market": [
            example("springs.mtx"), "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n",
            "%%MatrixMarket matrix coordinate pattern general\n% note\n2 2 2\n1 1\n2 2\n"],
        "bodies": [example("outer-planets.csv"), "# x [AU] y z v_x v_y v_z m\n1 2 3 4 5 6 7\n"],
        "npy": [npy(np.eye(3)), npy(np.asfortranarray(np.arange(4, dtype=">i2").reshape(2, 2)))],
        "cfg": [example("dalitz.cfg"),
                "define N light\nloop L a b\ninclude dalitz.cfg\nconstrain decay::all::N decay::all::heavy\n"
                "parameter s 1 gaussian 1 2\nscale decay::all::N [s]\npermute decay::all::N 1 0 2\n"
                "normintfile decay out.ni\namplitude decay::all::L Uniform\n",
                "include dalitz.cfg\nformula Pole(M, a) = barrier(2, breakup(M, mass(a), 0.2))/(M^2 - mass2(10) - i)\n"
                "amplitude decay::all::light Pole [m_light] 2\nneg2LnLikContrib Formula ([m_light] - 1)^2\n"
                "amplitude decay::all::heavy Formula wigner(1.5, 0.5, -0.5, theta(0, 10, 2), arg(csqrt([m_light])))\n",
                "reaction r a b c d e f\nsum r s\ndata r ROOTDataReaderTEM a.root 0 1 8 9 1 2\n"
                "accmc r FSRootDataReader a.root nt 5 b.root t w MC\ngenmc r ROOTDataReaderBootstrap a.root 7\n"
                "amplitude r s a Vec_ps_refl 1 1 0 1 1 polAngle=0 polFraction=0.3 omegagpi0 gHelicity=1\n"
                "amplitude r s a Vec_ps_refl 2 1 2 1 1 0 0.3 0.1 0 0 0\n"
                "amplitude r s a omegapi_amplitude 1 1 1 1 0 2 1 0.1 0 0 0 45 0.3\n"
                "amplitude r s a ThreePiAngles 0 1 2 1 1 2 1 1 1 -1 1\n",
                *(f"include dalitz.cfg\namplitude decay::all::other {text}\n" for text in classes)],
        "integrals": ["100 50.5\n2\ndecay::all::light\ndecay::all::heavy\n" + "(1,0) (0.5,-1)\n(0.5,1) (2,0)\n" * 2],
        "lime": [wilson.lime(links, kind, 32) for kind in ["ildg", "scidac", "bare"]],
        "nersc": [wilson.nersc(links, 2, 32), wilson.nersc(links, 3, 32, "<", CHECKSUM=None)],
        "milc": [wilson.milc(links), wilson.milc(links, ">")],
        "propagator": [wilson.stored_propagator(links[..., None, :, :, :].repeat(4, axis=4))],
        "chroma": [example("spectrum.ini.xml"),
                   example("propagator.ini.xml"), example("mesons.ini.xml"),
                   *(wilson.chroma_input([4, 4, 4, 4], wilson.measurements(case, inverter))
                     for inverter in [wilson.CG, wilson.QUDA])],
        "root": runs("MUSR-ROOT"),
        "psi": [*runs("PSI-BIN", "PSI-MDU"), musr.mdu(counts, "M3")],
        "mud": runs("MUD"),
        "musr-text": [*runs("WKM"), musr.ASCII, musr.DAT],
        "msr": [musr.msr(), example("precession.msr"),
                musr.msr().replace("simplExpo", "userFcn lib Bell") + "\nFOURIER\nunits Gauss\nrange 1 2\n",
                musr.msr().replace("fittype 0", "fittype 5\nbackward 3 4").replace("forward 1", "forward 1 2")],
        "msr-template": [musr.msr(source="run_0123 MUE4 PSI WKM").replace("Rate", "Rate_123")],
    }


if __name__ == "__main__":
    for parser, inputs in seeds().items():
        corpus = Path(sys.argv[1]) / parser / "corpus"
        corpus.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (corpus / f"seed-{number}").write_bytes(content.encode() if isinstance(content, str) else content)
        if parser in ["cfg", "integrals"]:
            for name in ["dalitz.cfg", "dalitz-events.h5"]:
                shutil.copy(ROOT / "examples" / name, corpus.parent)
