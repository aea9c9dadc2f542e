"""Chroma inputs and gauge files, and a dense Wilson matrix to compare with."""

import functools
import operator
import struct
import zlib

import numpy as np

GAMMAS = np.array([
    [[0, 0, 0, 1j], [0, 0, 1j, 0], [0, -1j, 0, 0], [-1j, 0, 0, 0]],
    [[0, 0, 0, -1], [0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0]],
    [[0, 0, 1j, 0], [0, 0, 0, -1j], [-1j, 0, 0, 0], [0, 1j, 0, 0]],
    [[0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]]])


def xml(**elements):
    """Lists become words, and None leaves an element out."""
    def text(value):
        return " ".join(map(str, value)) if isinstance(value, (list, tuple)) else value
    return "".join(f"<{name}>{text(value)}</{name}>\n" for name, value in elements.items() if value is not None)


BICGSTAB = xml(invType="BICGSTAB_INVERTER", RsdBiCGStab=1e-12, MaxBiCGStab=1000)
CG = xml(invType="CG_INVERTER", RsdCG=1e-12, MaxCG=1000)
QUDA = xml(invType="QUDA_WILSON_INVERTER", SolverType="BICGSTAB", RsdTarget=1e-12, MaxIter=1000, Delta=0.1,
           CudaPrecision="DOUBLE", CudaSloppyPrecision="SINGLE", CudaSloppyReconstruct="RECONS_12", Verbose="false")


def measurements(case, inverter=BICGSTAB, name="quark"):
    """A source and its propagator, from the keys of the reference data."""
    smeared = "wvf_param" in case
    source = xml(SourceType="SHELL_SOURCE" if smeared else "POINT_SOURCE", j_decay=3, t_srce=case["t_srce"])
    if smeared:
        source += xml(SmearingParam=xml(wvf_kind="GAUGE_INV_GAUSSIAN", wvf_param=case["wvf_param"],
                                        wvfIntPar=case["wvfIntPar"], no_smear_dir=3))
    action = xml(FermAct="WILSON", Mass=case.get("mass"), Kappa=None if "mass" in case else case["kappa"],
                 AnisoParam=xml(anisoP="true", **case["anisotropy"]) if "anisotropy" in case else None,
                 FermionBC=xml(FermBC="SIMPLE_FERMBC", boundary=case["boundary"]))
    return (xml(elem=xml(Name="MAKE_SOURCE", Param=xml(Source=source), NamedObject=xml(source_id="source"))) +
            xml(elem=xml(Name="PROPAGATOR", Param=xml(quarkSpinType="FULL", FermionAction=action, InvertParam=inverter),
                         NamedObject=xml(gauge_id="default_gauge_field", source_id="source", prop_id=name))))


def chroma_input(extents, inline, kind="UNIT", file="none"):
    return '<?xml version="1.0"?>\n' + xml(chroma=xml(
        Param=xml(InlineMeasurements=inline, nrow=extents), RNG=xml(Seed=xml(elem=11) * 4),
        Cfg=xml(cfg_type=kind, cfg_file=file)))


def random_links(extents, seed=1):
    """By t, z, y, x, direction, row, column."""
    random = np.random.default_rng(seed)
    q = np.linalg.qr(np.eye(3) + 0.4 * random.normal(size=(*extents[::-1], 4, 3, 3, 2)) @ [1, 1j])[0]
    return q / np.linalg.det(q)[..., None, None] ** (1 / 3)


def averages(links):
    def trace(mu, nu):
        one, other = (links[..., a, :, :] @ np.roll(links[..., b, :, :], -1, 3 - a) for a, b in [(mu, nu), (nu, mu)])
        return np.mean(np.sum(one * other.conj(), axis=(-1, -2))).real / 3
    return (np.mean([trace(mu, nu) for mu in range(4) for nu in range(mu)]),
            np.trace(links, axis1=-1, axis2=-2).mean().real / 3)


def propagator(links, case):
    """By t, z, y, x, sink spin, source spin, sink colour, source colour."""
    shape = links.shape[:4]
    sites = np.arange(np.prod(shape)).reshape(shape)
    anisotropy = case.get("anisotropy", {"nu": 1, "xi_0": 1})
    c = anisotropy["nu"] / anisotropy["xi_0"]

    def hop(mu, edge):
        matrix = np.zeros((sites.size, 3, sites.size, 3), complex)
        signs = np.where(np.indices(shape)[3 - mu] == shape[3 - mu] - 1, edge, 1)[..., None, None]
        matrix[sites, :, np.roll(sites, -1, 3 - mu), :] = signs * links[..., mu, :, :]
        return matrix.reshape(3 * sites.size, -1)

    matrix = (case["mass"] + 1 + 3 * c) * np.eye(12 * sites.size, dtype=complex)
    for mu, weight in enumerate([c, c, c, 1]):
        up = weight / 2 * hop(mu, case["boundary"][mu])
        matrix -= np.kron(np.eye(4) - GAMMAS[mu], up) + np.kron(np.eye(4) + GAMMAS[mu], up.conj().T)
    source = np.eye(3 * sites.size)[:, 3 * sites[tuple(case["t_srce"][::-1])] + np.arange(3)]
    spatial = sum(hop(mu, 1) + hop(mu, 1).conj().T for mu in range(3))
    for _ in range(case.get("wvfIntPar", 0)):
        source = source + case["wvf_param"] ** 2 / (4 * case["wvfIntPar"]) * (spatial @ source - 6 * source)
    solution = np.linalg.solve(matrix, np.kron(np.eye(4), source))
    return solution.reshape(4, *shape, 3, 4, 3).transpose(1, 2, 3, 4, 0, 6, 5, 7)


def nersc(links, rows=3, bits=64, order=">", **changes):
    data = links[..., :rows, :].astype(f"{order}c{bits // 4}").tobytes()
    plaquette, trace = averages(links)
    header = {"DATATYPE": "4D_SU3_GAUGE" + ("_3x3" if rows == 3 else ""), "PLAQUETTE": plaquette, "LINK_TRACE": trace,
              "FLOATING_POINT": f"IEEE{bits}" + ("BIG" if order == ">" else "LITTLE"),
              "CHECKSUM": f"{np.frombuffer(data, order + 'u4').sum(dtype='u4'):x}",
              **{f"DIMENSION_{mu + 1}": links.shape[3 - mu] for mu in range(4)}, **changes}
    lines = "".join(f"{key} = {value}\n" for key, value in header.items() if value is not None)
    return f"BEGIN_HEADER\n{lines}END_HEADER\n".encode() + data


def lime(links, kind="ildg", bits=64):
    """Of the kind ildg, scidac, or bare: the links alone."""
    def record(name, payload):
        payload = payload.encode() + b"\0" if isinstance(payload, str) else payload
        header = struct.pack(">IHHQ128s", 0x456789ab, 1, 0, len(payload), name.encode())
        return header + payload + bytes(-len(payload) % 8)

    data = links.astype(f">c{bits // 4}")
    if kind == "bare":
        return record("ildg-binary-data", data.tobytes())
    crcs = [zlib.crc32(site.tobytes()) for site in data.reshape(-1, 36)]
    suma, sumb = (functools.reduce(operator.xor, (crc << r % n | crc >> 32 - r % n for r, crc in enumerate(crcs)))
                  & 0xffffffff for n in (29, 31))
    extents = links.shape[3::-1]
    if kind == "ildg":
        sizes = dict(zip(["lx", "ly", "lz", "lt"], extents))
        head = record("ildg-format", xml(ildgFormat=xml(field="su3gauge", precision=bits, **sizes)))
    else:
        head = (record("scidac-private-file-xml", xml(scidacFile=xml(dims=extents, volfmt=0))) +
                record("scidac-private-record-xml", xml(scidacRecord=xml(precision="D" if bits == 64 else "F"))))
    return (record("unknown", b"odd") + head + record(f"{kind}-binary-data", data.tobytes()) +
            record("scidac-checksum", xml(scidacChecksum=xml(suma=f"{suma:x}", sumb=f"{sumb:x}"))))
