"""Chroma inputs and gauge files, and a dense Wilson matrix and plain contractions to compare with."""

import functools
import itertools
import operator
import struct
import zlib

import numpy as np
from wilson_physics import GAMMAS, PRODUCTS, clover_term, smeared_links


def xml(**elements):
    """Lists become words, and None leaves an element out."""
    def text(value):
        return " ".join(map(str, value)) if isinstance(value, (list, tuple)) else value
    return "".join(f"<{name}>{text(value)}</{name}>\n" for name, value in elements.items() if value is not None)


BICGSTAB = xml(invType="BICGSTAB_INVERTER", RsdBiCGStab=1e-12, MaxBiCGStab=1000)
CG = xml(invType="CG_INVERTER", RsdCG=1e-12, MaxCG=1000)
QUDA = xml(invType="QUDA_WILSON_INVERTER", SolverType="BICGSTAB", RsdTarget=1e-12, MaxIter=1000, Delta=0.1,
           CudaPrecision="DOUBLE", CudaSloppyPrecision="SINGLE", CudaSloppyReconstruct="RECONS_12", Verbose="false")


def smearing(case):
    return xml(SmearingParam=xml(wvf_kind="GAUGE_INV_GAUSSIAN", wvf_param=case["wvf_param"],
                                 wvfIntPar=case["wvfIntPar"], no_smear_dir=3))


def measurements(case, inverter=BICGSTAB, name="quark"):
    """A source and its propagator, from the keys of the reference data."""
    smeared = "wvf_param" in case
    source = xml(SourceType="SHELL_SOURCE" if smeared else "POINT_SOURCE", j_decay=case.get("j_decay", 3),
                 t_srce=case["t_srce"])
    if smeared:
        source += smearing(case)
    conditions = xml(FermionBC=xml(FermBC="TWISTED_FERMBC" if "twist" in case else "SIMPLE_FERMBC",
                                   boundary=case["boundary"], **case.get("twist", {})))
    if "stout" in case:
        conditions = xml(FermState=xml(Name="STOUT_FERM_STATE", **case["stout"]) + conditions)
    action = xml(FermAct="CLOVER" if "clover" in case else "WILSON", Mass=case.get("mass"),
                 Kappa=None if "mass" in case else case["kappa"], **case.get("clover", {}),
                 AnisoParam=xml(anisoP="true", **case["anisotropy"]) if "anisotropy" in case else None) + conditions
    return (xml(elem=xml(Name="MAKE_SOURCE", Param=xml(Source=source), NamedObject=xml(source_id="source"))) +
            xml(elem=xml(Name="PROPAGATOR", Param=xml(quarkSpinType="FULL", FermionAction=action, InvertParam=inverter),
                         NamedObject=xml(gauge_id="default_gauge_field", source_id="source", prop_id=name))))


def sink(quark, name, shell=None):
    """A point, unless `shell` has the keys of a smearing."""
    kind = xml(SinkType="SHELL_SINK" if shell else "POINT_SINK", j_decay=3) + (smearing(shell) if shell else "")
    return xml(elem=xml(Name="SINK_SMEAR", Param=xml(version=5, Sink=kind),
                        NamedObject=xml(gauge_id="default_gauge_field", prop_id=quark, smeared_prop_id=name)))


def spectrum(pairs, file=None, **changes):
    settings = {"MesonP": "true", "CurrentP": "false", "BaryonP": "false", "time_rev": "false", "mom2_max": 0,
                "avg_equiv_mom": "true", **changes}
    sinks = "".join(xml(elem=xml(first_id=first, second_id=second)) for first, second in pairs)
    return xml(elem=xml(Name="HADRON_SPECTRUM", Param=xml(**settings), NamedObject=xml(sink_pairs=sinks),
                        xml_file=file))


def qio(verb, name, file, precision=""):
    return xml(elem=xml(Name=f"QIO_{verb}_NAMED_OBJECT", File=xml(file_name=file),
                        NamedObject=xml(object_id=name, object_type="LatticePropagator" + precision)))


def read_hadrons(node):
    """The momenta of an element such as <Point_Point_Wilson_Mesons>, and its values by hadron, momentum and time."""
    momenta = [list(map(int, name.text.split())) for name in node[0].iter("sink_mom")]
    values = [complex(float(z.findtext("re")), float(z.findtext("im"))) for z in node.iterfind("*/*/*/*/elem")]
    return momenta, np.reshape(values, (len(node), len(momenta), -1))


def chroma_input(extents, inline, kind="UNIT", file="none", seed=(11, 11, 11, 11)):
    return '<?xml version="1.0"?>\n' + xml(chroma=xml(
        Param=xml(InlineMeasurements=inline, nrow=extents),
        RNG=seed and xml(Seed="".join(xml(elem=digit) for digit in seed)), Cfg=xml(cfg_type=kind, cfg_file=file)))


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


def links_of_action(links, case):
    """Smeared and twisted, with the boundary signs."""
    if "stout" in case:
        stout = case["stout"]
        links = smeared_links(links, "STOUT", stout["rho"], stout["n_smear"], {0, 1, 2, 3} - {stout["orthog_dir"]})
    links = links.copy()
    for mu, sign in enumerate(case["boundary"]):
        np.moveaxis(links, 3 - mu, 0)[-1, ..., mu, :, :] *= sign
    for phase, mu in zip(*case.get("twist", {}).values()):
        links[..., mu, :, :] *= np.exp(1j * np.pi * phase / links.shape[3 - mu])
    return links


def propagator(links, case, source_links=None):
    """By t, z, y, x, sink spin, source spin, sink colour, source colour."""
    shape = links.shape[:4]
    sites = np.arange(np.prod(shape)).reshape(shape)
    anisotropy = case.get("anisotropy", {"nu": 1, "xi_0": 1})
    c = anisotropy["nu"] / anisotropy["xi_0"]

    def hop(field, mu):
        matrix = np.zeros((sites.size, 3, sites.size, 3), complex)
        matrix[sites, :, np.roll(sites, -1, 3 - mu), :] = field[..., mu, :, :]
        return matrix.reshape(3 * sites.size, -1)

    matrix = (case["mass"] + 1 + 3 * c) * np.eye(12 * sites.size, dtype=complex)
    own = links_of_action(links, case)
    if clover := case.get("clover"):
        matrix += clover_term(own, *([clover["clovCoeff"]] * 2 if "clovCoeff" in clover else
                                     [clover["clovCoeffR"] / anisotropy["xi_0"], clover["clovCoeffT"]]))
    for mu, weight in enumerate([c, c, c, 1]):
        up = weight / 2 * hop(own, mu)
        matrix -= np.kron(np.eye(4) - GAMMAS[mu], up) + np.kron(np.eye(4) + GAMMAS[mu], up.conj().T)
    source = np.eye(3 * sites.size)[:, 3 * sites[tuple(case["t_srce"][::-1])] + np.arange(3)]
    spatial = sum(hop(links if source_links is None else source_links, mu) for mu in range(3))
    spatial = spatial + spatial.conj().T
    for _ in range(case.get("wvfIntPar", 0)):
        source = source + case["wvf_param"] ** 2 / (4 * case["wvfIntPar"]) * (spatial @ source - 6 * source)
    solution = np.linalg.solve(matrix, np.kron(np.eye(4), source))
    return solution.reshape(4, *shape, 3, 4, 3).transpose(1, 2, 3, 4, 0, 6, 5, 7)


def smeared_at_sink(links, quark, shell):
    for _ in range(shell["wvfIntPar"]):
        change = -6 * quark
        for mu in range(3):
            u = links[..., mu, :, :][..., None, None, :, :]
            change += u @ np.roll(quark, -1, 3 - mu) + np.roll(u.conj().swapaxes(-1, -2) @ quark, 1, 3 - mu)
        quark = quark + shell["wvf_param"] ** 2 / (4 * shell["wvfIntPar"]) * change
    return quark


def mesons(first, second, case, momenta, average=False):
    """By gamma, momentum and distance from the source."""
    antiquark = np.einsum("ab,...bcij,cd->...adij", PRODUCTS[15], second, PRODUCTS[15])
    traces = np.einsum("tzyxadij,gab,tzyxbcij,gcd->gtzyx", antiquark.conj(), PRODUCTS, first, PRODUCTS, optimize=True)
    return projected(traces, case, momenta, average)


def projected(densities, case, momenta, average=False):
    """From values by hadron and site, to values by hadron, momentum and distance from the source."""
    traces = densities.transpose(0, 4, 3, 2, 1)
    traces = np.roll(traces, [-x for x in case["t_srce"]], (1, 2, 3, 4))
    traces = np.moveaxis(traces, 1 + case.get("j_decay", 3), 4)
    sums = np.fft.ifftn(traces, axes=(1, 2, 3), norm="forward")

    def alike(momentum):
        signs = itertools.product([1, -1], repeat=3)
        return {tuple(np.multiply(s, p)) for s in signs for p in itertools.permutations(momentum)}

    return np.stack([np.mean([sums[(slice(None), *np.mod(p, sums.shape[1:4]))]
                              for p in (alike(momentum) if average else [momentum])], axis=0)
                     for momentum in momenta], axis=1)


def nersc(links, rows=3, bits=64, order=">", **changes):
    data = links[..., :rows, :].astype(f"{order}c{bits // 4}").tobytes()
    plaquette, trace = averages(links)
    header = {"DATATYPE": "4D_SU3_GAUGE" + ("_3x3" if rows == 3 else ""), "PLAQUETTE": plaquette, "LINK_TRACE": trace,
              "FLOATING_POINT": f"IEEE{bits}" + ("BIG" if order == ">" else "LITTLE"),
              "CHECKSUM": f"{np.frombuffer(data, order + 'u4').sum(dtype='u4'):x}",
              **{f"DIMENSION_{mu + 1}": links.shape[3 - mu] for mu in range(4)}, **changes}
    lines = "".join(f"{key} = {value}\n" for key, value in header.items() if value is not None)
    return f"BEGIN_HEADER\n{lines}END_HEADER\n".encode() + data


def milc(links, order="<"):
    data = links.astype(order + "c8")
    return (struct.pack(order + "5i64si2I", 20103, *links.shape[3::-1], b"today", 0,
                        *rotated_sums(data.view(order + "u4").ravel().tolist())) + data.tobytes())


def rotated_sums(words):
    return [functools.reduce(operator.xor, (word << r % n | word >> 32 - r % n for r, word in enumerate(words)))
            & 0xffffffff for n in (29, 31)]


def scidac_sums(field):
    return rotated_sums([zlib.crc32(site.tobytes()) for site in field.reshape(np.prod(field.shape[:4]), -1)])


def record(name, payload):
    payload = payload.encode() + b"\0" if isinstance(payload, str) else payload
    header = struct.pack(">IHHQ128s", 0x456789ab, 1, 0, len(payload), name.encode())
    return header + payload + bytes(-len(payload) % 8)


def lime_records(data):
    records = {}
    while data:
        magic, _, _, length, name = struct.unpack(">IHHQ128s", data[:144])
        assert magic == 0x456789ab
        records[name.rstrip(b"\0").decode()] = data[144:144 + length]
        data = data[144 + length + -length % 8:]
    return records


def stored_propagator(values):
    history = xml(ForwardProp=xml(FermionAction=xml(Mass=0.4, boundary=[1, 1, 1, -1])),
                  PropSource=xml(Source=xml(SourceType="POINT_SOURCE", j_decay=3, t_srce=[0] * 4)))
    return (record("scidac-private-record-xml", xml(scidacRecord=xml(precision="D", typesize=2304))) +
            record("scidac-record-xml", xml(Propagator=history)) + lime(values, "scidac"))


def lime(links, kind="ildg", bits=64):
    """Of the kind ildg, scidac, or bare: the links alone."""
    data = links.astype(f">c{bits // 4}")
    if kind == "bare":
        return record("ildg-binary-data", data.tobytes())
    suma, sumb = scidac_sums(data)
    extents = links.shape[3::-1]
    if kind == "ildg":
        sizes = dict(zip(["lx", "ly", "lz", "lt"], extents))
        head = record("ildg-format", xml(ildgFormat=xml(field="su3gauge", precision=bits, **sizes)))
    else:
        head = (record("scidac-private-file-xml", xml(scidacFile=xml(dims=extents, volfmt=0))) +
                record("scidac-private-record-xml", xml(scidacRecord=xml(precision="D" if bits == 64 else "F"))))
    return (record("unknown", b"odd") + head + record(f"{kind}-binary-data", data.tobytes()) +
            record("scidac-checksum", xml(scidacChecksum=xml(suma=f"{suma:x}", sumb=f"{sumb:x}"))))
