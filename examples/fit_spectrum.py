"""From a spectrum to a plot: fits a peak on a flat background, prints the result, and draws spectrum.png.

    python3 examples/fit_spectrum.py [TABLE]

TABLE has a header, and then the centre and the count of each bin, with a comma between them.
"""

import sys
from pathlib import Path

import numpy as np

import granary

path = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("spectrum.csv")
energy, counts = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1), unpack=True)

background = np.median(counts)
start = {"h": counts.max() - background, "m": energy[counts.argmax()], "s": np.ptp(energy) / 20, "b": background}
result = granary.fit("h*gauss(x,m,s) + b", x=energy, counts=counts, start=start, limit={"s": (0, None)}, minos=True)
print(result)

width = np.sqrt(8 * np.log(2)) * result.values["s"]
print(f"\nThe full width at half the height is {width:.1f}, or {width / result.values['m']:.1%} of the position.")

figure = result.plot()
figure.axes[-1].set_xlabel("energy")
figure.savefig("spectrum.png")
