"""Writes muSR data in each format, and .msr files."""

import ctypes.util
import io
import struct
import zlib

import h5py
import numpy as np

BIN_NS = 0.78125
T0 = [100, 104, 98, 101]
FIELD, TEMPERATURE = 300.0, 12.5
LIFETIME = 2.1969811


def simulated(seed=1, bins=3000):
    """Four detectors, half a turn apart from one to the next. Each begins with a few empty bins."""
    rows = []
    for k, t0 in enumerate(T0):
        t = (np.arange(bins) - t0) * BIN_NS / 1000
        signal = 0.25 * np.exp(-0.8 * t) * np.cos(2 * np.pi * 0.01355388094 * FIELD * t + np.radians(20 + 180 * k))
        rows.append(BIN_NS * np.where(t >= 0, 500 * np.exp(-t / LIFETIME) * (1 + signal), 0) + BIN_NS * 8)
    counts = np.random.default_rng(seed).poisson(rows)
    counts[:, :5] = 0
    return counts


def psi_bin(counts, width=BIN_NS / 1000, code=0):
    header = bytearray(b"1N".ljust(1024, b"\0"))
    records = -(-counts.shape[1] // 256)
    struct.pack_into("<h", header, 2, code)
    struct.pack_into("<2h", header, 28, counts.shape[1], len(counts))
    struct.pack_into("<4h", header, 128, records * len(counts), 256, records, 1)
    struct.pack_into("<10s", header, 158, f"{FIELD}G".encode())
    struct.pack_into("<4h", header, 458, *T0)
    struct.pack_into("<f", header, 716, TEMPERATURE)
    struct.pack_into("<f", header, 1012, width)
    return bytes(header) + b"".join(row.astype("<i4").tobytes().ljust(1024 * records, b"\0") for row in counts)


def mdu(counts, kind="T5"):
    """M3 has bins of 0.625 ns, a last bin that is dropped, and here a tag that is not selected."""
    header = bytearray(kind.encode().ljust(512, b"\0"))
    struct.pack_into("<10s", header, 72, f"{FIELD / 1e4}T".encode())
    struct.pack_into("<i", header, 176, 3 if kind == "M3" else 1)
    struct.pack_into("<200s50s", header, 192, b"1 3 4 5", f"{TEMPERATURE} 13".encode())
    struct.pack_into("<4i", header, 496, 512, 48, 60, 7)
    tags = [struct.pack("<12sc47x", b"muon", b"M")]
    for k, row in enumerate(counts):
        stored = np.append(row[5:], [9] if kind == "M3" else []).astype("<i4")
        tags += [struct.pack("<12sc27x3i8x", b"positron", b"P", 5, 4 + len(stored), T0[k]) + stored.tobytes()] * (
            2 if kind == "M3" and k == 0 else 1)
    padding = bytes(60 * ((32 if kind == "T5" else 16) - len(tags)))
    return bytes(header) + struct.pack("<36xi8x7x", 11 if kind == "M3" else 800) + b"".join(tags) + padding


def mud(counts):
    def section(identity, body):
        return struct.pack("<3I", 12 + len(body), identity, 1) + body

    def strings(*texts):
        return b"".join(struct.pack("<H", len(text)) + text.encode() for text in texts)

    parts = [section(0x01010003, bytes(8)),
             section(0x01020001, bytes(20) + strings(*"abcdefghij", f"{TEMPERATURE}(0.1)K", f"{FIELD}(0.2)G"))]
    for k, row in enumerate(counts):
        size = [4, 2, 0, 0][k]
        packed = row.astype(f"<u{size}").tobytes() if size else b"".join([
            struct.pack("<HB", 5, 0), struct.pack("<HB", 50, 1), row[5:55].astype("u1").tobytes(),
            struct.pack("<HB", len(row) - 55, 2), row[55:].astype("<u2").tobytes()])
        width = 20 if k % 2 == 0 else round(BIN_NS * 1e6)
        parts.append(section(0x01020002, struct.pack("<7I20x", 0, len(packed), len(row), size, width, 0, T0[k])
                             + strings("detector")))
        parts.append(section(0x01020003, struct.pack("<I", len(packed)) + packed))
    return b"".join(parts)


def root_text(value):
    return bytes([len(value)]) + value.encode()


def lz4_block(part):
    """After the room for ROOT's checksum: literals, a match for the zeros at the end, and five more of those."""
    def length(value):
        return b"\xff" * ((value - 15) // 255) + bytes([(value - 15) % 255])

    start = part.rstrip(b"\0") + b"\0"
    match = b"\1\0" + length(len(part) - len(start) - 9)
    return bytes(8) + b"\xff" + length(len(start)) + start + match + b"\x50" + bytes(5)


def zstd_raw_frame(part):
    """One block as it is, and then one that repeats the zeros at its end."""
    start = part.rstrip(b"\0")[:len(part) - 1]
    return (b"\x28\xb5\x2f\xfd\xa0" + len(part).to_bytes(4, "little") + (len(start) << 3).to_bytes(3, "little") + start
            + ((len(part) - len(start)) << 3 | 3).to_bytes(3, "little") + part[-1:])


def root_packed(body, method=b"ZL"):
    def block(part):
        packed = {b"L4": lz4_block, b"ZS": zstd_raw_frame}.get(method, zlib.compress)(part)
        return method + b"\x08" + len(packed).to_bytes(3, "little") + len(part).to_bytes(3, "little") + packed

    return b"".join(block(body[at:at + 20000]) for at in range(0, len(body), 20000))


def root_key(kind, name, stored, unpacked, place=0, cycle=1):
    """The head of a record with so many bytes after it."""
    names = root_text(kind) + root_text(name) + root_text("")
    length = 26 + len(names)
    return struct.pack(">ihiIhhi4x", length + stored, 4, unpacked, 0, length, cycle, place) + names


def root_histogram(number, row, dtype=">f4"):
    def counted(body):
        return struct.pack(">I", 0x40000000 + len(body)) + body

    return counted(b"\0\1" + counted(bytes(18) + root_text(f"hDecay{number:03}") + bytes(30))
                   + struct.pack(">i", len(row) + 2) + np.pad(row, 1, constant_values=77).astype(dtype).tobytes())


RUN_INFO = [f"001 - {entry} -@3" for entry in [
    f"Time Resolution: {BIN_NS * 1000} ps; TDC", f"Sample Magnetic Field: {FIELD} +- 0.1 G",
    f"Sample Temperature: {TEMPERATURE} +- 0.01 K", "Implantation Energy: 5.5 keV"]]
DETECTOR_INFO = {f"Detector{k + 1:03}": f"002 - Time Zero Bin: {t0}.000000 -@2" for k, t0 in enumerate(T0)}


def musr_root(counts, compressed=True, method=b"ZL"):
    """With a TFolder for the header and one for the histograms."""
    def record(name, body, cycle=1):
        payload = root_packed(body, method) if compressed else body
        return root_key("TFolder", name, len(payload), len(body), cycle=cycle) + payload

    header = b"".join(map(root_text, [*RUN_INFO, *(text for part in DETECTOR_INFO.items() for text in part)]))
    histograms = b"".join(root_histogram(k + 1, row) for k, row in enumerate(counts))
    body = b"".join([record("histos", histograms, 2), struct.pack(">i12x", -16), record("histos", bytes(50)),
                     record("RunHeader", header + bytes(200))])
    return struct.pack(">4s3i84x", b"root", 53400, 100, 100 + len(body)) + body


def musr_root_directories(counts):
    """With a record for each entry and histogram. The histograms have several types, and some are compressed."""
    content = bytearray(200)

    def record(kind, name, body, compressed=False):
        payload = root_packed(body) if compressed else body
        key = root_key(kind, name, len(payload), len(body), len(content))
        content.extend(key + payload)
        return key

    def listing(keys):
        place = len(content)
        record("TDirectory", "keys", struct.pack(">i", len(keys)) + b"".join(keys))
        return struct.pack(">h24xi30x", 5, place)

    def directory(name, *keys):
        return record("TDirectory", name, listing(keys))

    def entries(name, *texts):
        return directory(name, *(record("TObjString", text, bytes(16) + root_text(text)) for text in texts))

    detectors = directory("DetectorInfo", *(entries(*part) for part in DETECTOR_INFO.items()))
    header = directory("RunHeader", entries("RunInfo", *RUN_INFO), detectors)
    types = [("TH1D", ">f8"), ("TH1F", ">f4"), ("TH1I", ">i4"), ("TH1F", ">f4")]
    histograms = [record(kind, f"hDecay{k + 1:03}", root_histogram(k + 1, row, dtype), compressed=k < 2)
                  for k, (row, (kind, dtype)) in enumerate(zip(counts, types))]
    top = listing([header, directory("histos", directory("DecayAnaModule", *histograms))])
    struct.pack_into(">4s3i12xi", content, 0, b"root", 63200, 100, len(content), 40)
    content[140:200] = top
    return bytes(content)


def nexus(counts, as_isis=False):
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        entry = file.create_group("raw_data_1")
        entry["IDF_version" if as_isis else "idf_version"] = [2]
        entry["sample/temperature"], entry["sample/magnetic_field"] = [TEMPERATURE], [FIELD]
        detector = entry.create_group("instrument/detector_1")
        detector.create_dataset("counts", data=counts.reshape(2, 2, -1) if as_isis else counts, dtype="i4",
                                compression="gzip")
        if as_isis:
            detector["raw_time"] = np.arange(counts.shape[1] + 1) * BIN_NS / 1000
            detector["raw_time"].attrs["units"] = "microseconds"
            detector["time_zero"] = (np.array(T0) + 0.5) * BIN_NS / 1000
        else:
            detector["histogram_resolution"] = [BIN_NS * 1000]
            detector["histogram_resolution"].attrs["units"] = np.bytes_("pico.second")
            detector["time_zero_bin"] = T0
    return image.getvalue()


def isis_nexus(counts, version=2, attributes={"t0_bin": T0[0]}, **datasets):
    """As ISIS's instruments write it, with one t0 for all spectra. `datasets` go beside the counts."""
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        entry = file.create_group("raw_data_1" if version == 2 else "run")
        entry["IDF_version"], entry["good_frames"] = [version], [100_000]
        detector = entry.create_group("instrument/detector_1" if version == 2 else "histogram_data_1")
        detector.update(counts=counts[None] if version == 2 else counts, resolution=[BIN_NS * 1000], **datasets)
        detector["counts"].attrs.update(attributes)
    return image.getvalue()


def hdf4_nexus(path, counts):
    """ISIS's version 1, written by the HDF4 library. Returns False if that is absent."""
    name = ctypes.util.find_library("mfhdfalt") or ctypes.util.find_library("mfhdf")
    if not name:
        return False
    for part in [ctypes.util.find_library("dfalt" if "alt" in name else "df"), name]:
        ctypes.CDLL(part, ctypes.RTLD_GLOBAL)
    library = ctypes.CDLL(None)
    datasets = library.SDstart(bytes(path), 4)
    file = library.Hopen(bytes(path), 3, 0)
    library.Vinitialize(file)

    def group(name, *members):
        made = library.Vattach(file, -1, b"w")
        library.Vsetname(made, name)
        for member in members:
            library.Vaddtagref(made, *member)
        reference = library.VQueryref(made)
        library.Vdetach(made)
        return 1965, reference

    def dataset(name, values, t0=None):
        values = np.asarray(values, "f4" if name == b"resolution" else "i4")
        extents = (ctypes.c_int * values.ndim)(*values.shape)
        made = library.SDcreate(datasets, name, 5 if values.dtype == "f4" else 24, values.ndim, extents)
        library.SDwritedata(made, (ctypes.c_int * values.ndim)(), None, extents, values.tobytes())
        if t0:
            library.SDsetattr(made, b"t0_bin", 24, 1, struct.pack("i", t0))
        return 720, library.SDidtoref(made)

    histograms = group(b"histogram_data_1", dataset(b"counts", counts, T0[0]),
                       dataset(b"resolution", [BIN_NS * 1000]), dataset(b"time_zero", [1]))
    group(b"run", dataset(b"idf_version", [1]), histograms, group(b"sample", dataset(b"temperature", [12])))
    library.SDend(datasets)
    library.Vfinish(file)
    library.Hclose(file)
    return True


def wkm(counts):
    head = f"- WKM data\nField: {FIELD}\nTemp: {TEMPERATURE}\nGroups: 4\nChannels: {counts.shape[1]}\n"
    groups = ["\n".join(" ".join(map(str, row[at:at + 10])) for at in range(0, len(row), 10)) for row in counts]
    return "\n\n".join([head + f"Resolution: {BIN_NS / 1000}", *groups]).encode()


# The word in a RUN line, the extension and the writer.
FORMATS = {
    "psi-bin": ("PSI-BIN", "bin", psi_bin),
    "T5": ("PSI-MDU", "mdu", mdu),
    "T4": ("PSI-MDU", "mdu", lambda counts: mdu(counts, "T4")),
    "mud": ("MUD", "msr", mud),
    "root": ("MUSR-ROOT", "root", musr_root),
    "plain-root": ("MUSR-ROOT", "root", lambda counts: musr_root(counts, compressed=False)),
    "root-directories": ("MUSR-ROOT", "root", musr_root_directories),
    "nexus": ("NEXUS", "nxs", nexus),
    "isis": ("NEXUS", "nxs", lambda counts: nexus(counts, as_isis=True)),
    "wkm": ("WKM", "nemu", wkm),
}

PARAMETERS = """1 Asy 0.2 0.01 none 0 0.33
2 Rate 1 0.1 none
3 Field 302 1 none
4 Phase 15 5 none
5 N0 480 10 none
6 Bkg 10 1 none"""
THEORY = "asymmetry 1\nsimplExpo 2\nTFieldCos 4 fun1"
HISTOGRAM = "fittype 0\nnorm 5\nbackgr.fit 6\nforward 1\ndata 110 2990\nfit 0.02 2.2\npacking 4"
ASCII = "HEADER\nTITLE: 3 points\nFIELD: 50\nDATA\n# x, y, error\n1, 2.5, 0.5\n2, 4, 0.25\n3, 6.5\n"
DAT = "T rate ratePosErr rateNegErr run\n1 2.5 0.5 -9 17\n2 4 0.25 -9 18\n3 6.5 1 -9 19\n"


def msr(parameters=PARAMETERS, theory=THEORY, functions="fun1 = gamma_mu * par3", run=HISTOGRAM,
        source="run MUE4 JPARC PSI-MDU", commands="MINIMIZE\nHESSE", before_run=""):
    return (f"A title\n\nFITPARAMETER\n{parameters}\n\nTHEORY\n{theory}\n\nFUNCTIONS\n{functions}\n\n{before_run}\n"
            f"RUN {source}\n{run}\n\nCOMMANDS\n{commands}\n")
