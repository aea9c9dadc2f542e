"""Writes spectra as instruments and ROOT save them."""

import struct

import musr_files
import numpy as np

ROOT_TYPES = {"C": ">i1", "S": ">i2", "I": ">i4", "L": ">i8", "F": ">f4", "D": ">f8"}


def spe(counts, first=0, calibration="0.0 0.0 0.0"):
    head = ["$SPEC_ID:", "Source 137", "$MEAS_TIM:", "296 300", "$DATA:", f"{first} {first + len(counts) - 1}"]
    tail = ["$ROI:", "0", "$MCA_CAL:", "3", f"{calibration} keV", ""]
    return "\r\n".join([*head, *(f"{count:8}" for count in counts), *tail])


def root_histogram(counts, edges, edges_y=None, kind="F", variances=None):
    """The class and the bytes of a TH1, or of a TH2 whose counts have x last."""
    def counted(*parts):
        body = b"\0\1" + b"".join(parts)
        return struct.pack(">I", 0x40000000 + len(body)) + body

    def array(values, dtype=">f8"):
        return struct.pack(">i", np.size(values)) + np.asarray(values).astype(dtype).tobytes()

    def axis(along):
        is_even = np.allclose(np.diff(along), along[1] - along[0])
        return counted(counted(b"name"), counted(bytes(30)), struct.pack(">idd", len(along) - 1, along[0], along[-1]),
                       array([] if is_even else along), bytes(20))

    cells = np.pad(counts, 1, constant_values=77)
    base = counted(*[counted(bytes(9))] * 4, struct.pack(">i", cells.size), axis(edges),
                   axis([0, 1] if edges_y is None else edges_y), axis([0, 1]), bytes(68), array([1, 2]),
                   array([] if variances is None else np.pad(variances, 1)), bytes(12))
    whole = counted(base if edges_y is None else counted(base, bytes(32)), array(cells, ROOT_TYPES[kind]))
    return f"TH{1 if edges_y is None else 2}{kind}", whole


def root_file(method=b"ZL", **objects):
    """Each object is its class and its bytes. The zeros after those give every method something to compress."""
    records = b""
    for name, (kind, body) in objects.items():
        payload = musr_files.root_packed(body + bytes(999), method) if method else body + bytes(999)
        records += musr_files.root_key(kind, name, len(payload), len(body) + 999) + payload
    return struct.pack(">4s3i84x", b"root", 63200, 100, 100 + len(records)) + records
