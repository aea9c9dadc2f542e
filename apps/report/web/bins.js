// All the bins of a fit, unpacked only where a chart is zoomed in. apps/report/packed_bins.cpp describes the packing.

function unpackColumn([origin, step, firstDifference, a, b, order, base64], count) {
  const bytes = atob(base64);
  let bit = 0;
  const nextBit = () => (bytes.charCodeAt(bit >> 3) >> (7 - (bit++ & 7))) & 1;
  const nextNumber = () => {
    let digits = order;
    while (bit < 8 * bytes.length && nextBit() === 0) ++digits;
    let number = 1;
    while (digits-- > 0) number = 2 * number + nextBit();
    number -= 2 ** order;
    return number % 2 === 0 ? number / 2 : -(number + 1) / 2;
  };
  const values = new Float64Array(count).fill(origin);
  for (let i = 1, level = 0, last = firstDifference, before = firstDifference; i < count; ++i) {
    const difference = Math.floor((a * last + b * before + 512) / 1024) + (bytes ? nextNumber() : 0);
    before = last;
    last = difference;
    level += difference;
    values[i] = origin + step * level;
  }
  return values;
}

class AllBins {
  /** `script` holds the blocks, as JSON. */
  constructor(script) { this.script = script; }

  /** The stretches of blocks that lie in a span, each with its columns x, y, model and perhaps sigma. */
  stretches([low, high]) {
    this.blocks ??= JSON.parse(this.script.textContent);
    return this.blocks.filter(block => block.to >= low && block.from <= high).map(block => {
      block.values ??= block.columns.map(column => unpackColumn(column, block.count));
      const x = block.values[0];
      const first = x.findIndex(value => value >= low);
      return {columns: block.values, first, end: first < 0 ? first : x.findLastIndex(value => value <= high) + 1};
    });
  }

  count(span) { return this.stretches(span).reduce((sum, {first, end}) => sum + end - first, 0); }

  /** Cuts the span's bins into groups of `size`, and gives the sums over each. */
  sums(span, size) {
    const groups = [];
    let sum;
    for (const {columns: [x, y, model, sigma], first, end} of this.stretches(span))
      for (let i = first; i < end; ++i) {
        if (!(sum?.n < size))
          groups.push(sum = {
            n: 0,
            x: 0,
            y: 0,
            model: 0,
            variance: 0,
            modelModel: 0,
            modelY: 0,
            modelVariance: 0,
            modelModelVariance: 0
          });
        const variance = sigma ? sigma[i] ** 2 : 0;
        sum.n += 1;
        sum.x += x[i];
        sum.y += y[i];
        sum.model += model[i];
        sum.variance += variance;
        sum.modelModel += model[i] ** 2;
        sum.modelY += model[i] * y[i];
        sum.modelVariance += model[i] * variance;
        sum.modelModelVariance += model[i] ** 2 * variance;
      }
    return groups;
  }
}

function meanOfBins({n, x, y, model, variance}) {
  return {x: x / n, y: y / n, model: model / n, sigma: Math.sqrt(variance) / n};
}

/** The model's amplitude about its mean, and that of the data in phase with it. */
function amplitudeOfBins(sum) {
  const mean = meanOfBins(sum);
  const power = sum.modelModel - mean.model * sum.model;
  const overlap = sum.modelY - mean.model * sum.y;
  const variance = sum.modelModelVariance - 2 * mean.model * sum.modelVariance + mean.model ** 2 * sum.variance;
  const amplitude = Math.sqrt(2 * power / sum.n);
  return {x: mean.x, y: amplitude * overlap / power, model: amplitude, sigma: amplitude * Math.sqrt(variance) / power};
}
