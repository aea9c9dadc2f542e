// Drawing one series, as few paths as will do. All colours are attributes, so that a copy needs no style sheet.

// The series' colours are Okabe and Ito's.
const lightTheme = {
  paper: '#ffffff',
  ink: '#1b2230',
  faint: '#535d6e',
  grid: '#e7eaf0',
  frame: '#8a93a3',
  grey: '#6b7280',
  colours: ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#000000']
};
const darkTheme = {
  paper: '#14181f',
  ink: '#e6eaf0',
  faint: '#a7b0bf',
  grid: '#272e39',
  frame: '#6d7788',
  grey: '#9aa3b2',
  colours: ['#56b4e9', '#f0803c', '#2cc39a', '#e08fbe', '#f0c040', '#7f8fff', '#ffffff']
};

const markOutlines = [
  'm-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0z', 'm-3.3-3.3h6.6v6.6h-6.6z', 'm0-4.8l4.8 4.8l-4.8 4.8l-4.8-4.8z',
  'm0-4.6l4.4 8h-8.8z'
];
const dotOutline = 'm-1.5 0a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0z';
const crossOutline = 'm-4.5-4.5l9 9m0-9l-9 9';

/** From dark blue to yellow, always getting lighter; and from blue over white to red, for signed values. */
const risingShades = [[28, 22, 84], [44, 88, 148], [40, 148, 146], [122, 200, 106], [250, 236, 92]];
const signedShades = [[5, 80, 150], [120, 175, 215], [238, 238, 238], [235, 160, 120], [170, 50, 0]];

const pointText = (x, y) => `${x.toFixed(1)} ${y.toFixed(1)}`;
const dashesOf = line => line.dotted ? '1.5 3' : line.secondary ? '5 4' : undefined;

function shadeColour(shades, part) {
  const stops = shades.signed ? signedShades : risingShades;
  const along = 4 * clamp(part, 0, 1);
  const low = Math.min(3, Math.floor(along));
  return `rgb(${stops[low].map((from, c) => Math.round(from + (stops[low + 1][c] - from) * (along - low)))})`;
}

/** The points that are in view: {series, index, x, y}, with their places in pixels. */
function placedPoints(series, x, y) {
  const points = [];
  series.x.forEach((value, index) => {
    const height = series.y[index];
    if (!x.shows(value)) return;
    if (series.look === 'crosses') {
      points.push({series, index, x: x.place(value), y: canShow(y.axis, height) ? y.placeWithin(height) : y.from});
    } else if (y.shows(height)) {
      points.push({series, index, x: x.place(value), y: y.place(height)});
    }
  });
  return points;
}

function linePath(series, x, y) {
  let goesOn = false;
  return series.x
      .map((value, i) => {
        const begins = !goesOn;
        goesOn = canShow(x.axis, value) && canShow(y.axis, series.y[i]);
        if (!goesOn) return '';
        const place = pointText(x.place(value), y.place(series.y[i]));
        if (begins) return 'M' + place;
        return series.look === 'steps' ? 'H' + place.replace(' ', 'V') : 'L' + place;
      })
      .join('');
}

/** The outline of a series' marks at some places, with a line and error bars if there are paths for them. */
function seriesGroup(series, theme, places, line = '', errors = '') {
  const colour = series.style < 0 ? theme.grey : theme.colours[series.style % theme.colours.length];
  const outline = {dots: dotOutline, crosses: crossOutline}[series.look] ??
      markOutlines[Math.max(series.style, 0) % markOutlines.length];
  const marks = hasMarks(series) ? places.map(({x, y}) => `M${pointText(x, y)}${outline}`).join('') : '';
  const path = (kind, d, attributes) => d ? [svgElement('path', {class: kind, d, ...attributes})] : [];
  return svgElement(
      'g', {class: 'series', stroke: colour, fill: 'none'},
      ...path('error', errors, {opacity: series.look === 'dots' ? 0.45 : 0.9}),
      ...path('line', line, {'stroke-width': 1.8, 'stroke-linejoin': 'round', 'stroke-dasharray': dashesOf(series)}),
      ...path(
          'marks', marks,
          {fill: series.secondary ? theme.paper : colour, 'stroke-width': {dots: 0, crosses: 2}[series.look] ?? 1.4}));
}

/**
 * Tiles of one shade are one path. A field's have crisp edges, so that no seam shows; a matrix's large ones stand
 * apart.
 */
function tilesGroup(series, shades, x, y) {
  const levels = 127;
  const paths = new Map();
  const half = scale => 0.5 - (scale.axis.categories && scale.pixelsPerUnit > 12 ? 0.5 / scale.pixelsPerUnit : 0);
  series.shade.forEach((shade, i) => {
    if (shade === null) return;
    const edges =
        (scale, middle,
         size) => [-1, 1].map(side => scale.placeWithin(middle + side * half(scale) * size)).sort((a, b) => a - b);
    const [left, right] = edges(x, series.x[i], series.tile_width);
    const [top, bottom] = edges(y, series.y[i], series.tile_height);
    if (left === right || top === bottom) return;
    const part = shades.high > shades.low ? (shade - shades.low) / (shades.high - shades.low) : 0.5;
    const level = Math.round(levels * part);
    const tile = `M${pointText(left, top)}H${right.toFixed(1)}V${bottom.toFixed(1)}H${left.toFixed(1)}z`;
    paths.set(level, (paths.get(level) ?? '') + tile);
  });
  const shaded = ([level, d]) => svgElement('path', {d, fill: shadeColour(shades, level / levels)});
  return svgElement('g', {'class': 'series', 'shape-rendering': 'crispEdges'}, ...[...paths].map(shaded));
}

/** `points` are those in view. Bars begin at the value `origin`. */
function curveGroup(series, theme, points, x, y, origin) {
  const errorBar = ({index, x: place}) => {
    const [value, error] = [series.y[index], series.error[index]];
    return error > 0 ? `M${pointText(place, y.placeWithin(value - error))}V${y.placeWithin(value + error).toFixed(1)}` :
                       '';
  };
  const bar = (value, i) => canShow(x.axis, value) ?
      `M${pointText(x.placeWithin(origin), y.place(series.y[i]))}H${x.placeWithin(value).toFixed(1)}` :
      '';
  const line = series.look === 'bars' ? series.x.map(bar).join('') : hasLine(series) ? linePath(series, x, y) : '';
  return seriesGroup(series, theme, points, line, series.error ? points.map(errorBar).join('') : '');
}
