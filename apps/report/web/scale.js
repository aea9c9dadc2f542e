// From values to places along an axis, and the ticks that a reader expects there.
// A span is [low, high] in positions, which are the values themselves or their logarithms.

function canShow(axis, value) {
  return value !== null && Math.abs(value) < 1e200 && (!axis.logarithmic || value > 1e-200);
}

function positionOf(axis, value) { return axis.logarithmic ? Math.log10(Math.max(value, 1e-200)) : value; }

/** Gathers values, and gives the span that holds them. */
class Extent {
  constructor(axis) { Object.assign(this, {axis, low: Infinity, high: -Infinity}); }

  include(value) {
    if (!canShow(this.axis, value)) return;
    this.low = Math.min(this.low, positionOf(this.axis, value));
    this.high = Math.max(this.high, positionOf(this.axis, value));
  }

  get empty() { return this.low > this.high; }

  span(padding = this.axis.padding) {
    if (this.axis.categories) return [-0.5, this.axis.categories.length - 0.5];
    const [low, high] = this.empty ? [0, 0] : [this.low, this.high];
    const size = Math.max(Math.abs(low), Math.abs(high));
    let margin = padding * (high - low);
    if (high - low <= Math.max(1e-13 * size, 1e-200))
      margin = this.axis.logarithmic ? 0.3 : size > 1e-200 ? size / 10 : 1;
    return [low - margin, high + margin];
  }
}

/** As in 0.02, 500, 20k, 1M or 1e-8. An axis whose `step` is small has no k. */
function tickText(value, step) {
  const digits = Math.max(1, digitsDownTo(value, step));
  const large = [[1e9, 'G'], [1e6, 'M'], [1e3, 'k']].find(([unit]) => Math.abs(value) >= unit);
  if (large && step >= 1e4 && Math.abs(value) < 1e12) return numberText(value / large[0], digits) + large[1];
  return numberText(value, digits);
}

/** Multiples of 1, 2 or 5 times a power of ten. */
function evenTicks(low, high, wanted, wholeNumbers) {
  const rough = Math.max((high - low) / wanted, wholeNumbers ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [[1.5, 1], [3.2, 2], [7, 5], [Infinity, 10]].find(([limit]) => !(rough / power >= limit))[1];
  const ticks = [];
  for (let k = 0; k <= 2 * wanted; ++k) {
    const value = (Math.ceil(low / step) + k) * step + 0;
    if (value <= high) ticks.push({value, text: tickText(value, 1.001 * step)});
  }
  return ticks;
}

function decadeTicks(low, high, wanted) {
  const stride = Math.ceil((high - low) / (wanted + 2));
  const ticks = [];
  for (let decade = Math.floor(low); decade <= high; ++decade)
    for (const first of [1, 2, 5]) {
      const value = Number(`${first}e${decade}`);
      const isWanted = first === 1 ? decade % stride === 0 : 3 * (high - low) <= wanted + 2;
      if (isWanted && Math.log10(value) >= low && Math.log10(value) <= high)
        ticks.push({value, text: tickText(value, value)});
    }
  return ticks;
}

class Scale {
  /** The span's low end goes to the pixel `from`, and its high end to `to`. */
  constructor(axis, [low, high], from, to) { Object.assign(this, {axis, low, high, from, to}); }

  get pixelsPerUnit() { return Math.abs((this.to - this.from) / (this.high - this.low)); }

  /** Widens the span about its middle, until a unit is no longer than on the other scale. */
  match(other) {
    const margin = Math.max(0, Math.abs(this.to - this.from) / other.pixelsPerUnit - (this.high - this.low)) / 2;
    this.low -= margin;
    this.high += margin;
  }

  shows(value) {
    const position = positionOf(this.axis, value);
    return canShow(this.axis, value) && position >= this.low && position <= this.high;
  }

  place(value) {
    const part = (positionOf(this.axis, value) - this.low) / (this.high - this.low);
    return clamp(this.from + (this.to - this.from) * part, -1e6, 1e6);
  }

  placeWithin(value) { return clamp(this.place(value), Math.min(this.from, this.to), Math.max(this.from, this.to)); }

  positionAt(pixel) {
    return this.low + (this.high - this.low) * clamp((pixel - this.from) / (this.to - this.from), 0, 1);
  }

  ticks(wanted) {
    const {axis, low, high} = this;
    if (axis.categories) {
      const stride = Math.ceil((fontSize + 1) / this.pixelsPerUnit);
      return axis.categories.map((text, value) => ({value, text}))
          .filter(({value}) => this.shows(value) && value % stride === 0);
    }
    if (!axis.logarithmic) return evenTicks(low, high, wanted, axis.whole_numbers);
    return high - low > 0.9 ? decadeTicks(low, high, wanted) : evenTicks(10 ** low, 10 ** high, wanted, false);
  }

  /** As many as fit side by side. */
  ticksSideBySide() {
    const length = Math.abs(this.to - this.from);
    for (let wanted = Math.max(4, Math.round(length / 90));; --wanted) {
      const ticks = this.ticks(wanted);
      const crowds = (tick, k) => k > 0 &&
          this.place(tick.value) - this.place(ticks[k - 1].value) <
              8 + (textWidth(tick.text) + textWidth(ticks[k - 1].text)) / 2;
      if (wanted <= 1 || !ticks.some(crowds)) return ticks;
    }
  }
}
