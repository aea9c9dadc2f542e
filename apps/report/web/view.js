// What a chart shows at one zoom: its panels with their series, and the span of each axis.
// A zoom has the span `x`, and under `y` those of any panels that were zoomed too. Spans that it lacks follow the data.

const hasLine = series => ['joined', 'line', 'steps'].includes(series.look);
const hasMarks = series => !['line', 'steps', 'tiles'].includes(series.look);
const hasTiles = panel => panel.series.some(series => series.look === 'tiles');
/** A map zooms along both axes at once. */
const isMap = chart => chart.equal_scales || chart.panels.some(hasTiles);

function spanOfPoints(chart) {
  const extent = new Extent(chart.x);
  for (const {y, series, rules} of chart.panels) {
    for (const one of series)
      one.x.forEach((x, i) => {
        if (x === null || !(canShow(y, one.y[i]) || one.look === 'crosses')) return;
        for (const side of [-0.5, 0.5]) extent.include(x + side * (one.tile_width ?? 0));
      });
    for (const rule of rules)
      if (rule.vertical) extent.include(rule.at);
  }
  for (const end of chart.bins?.span ?? []) extent.include(end);
  return extent.span();
}

/** Holds the points within the span of x, and the stretches of line that cross it. */
function spanOfPanel(panel, xAxis, [low, high]) {
  const extent = new Extent(panel.y);
  const side = x => canShow(xAxis, x) ? (positionOf(xAxis, x) > high) - (positionOf(xAxis, x) < low) : null;
  const include = series => {
    const isInside = series.x.map(x => side(x) === 0);
    const crosses = i => hasLine(series) && !isInside.includes(true) &&
        [i - 1, i + 1].some(k => k in series.x && side(series.x[k]) === -side(series.x[i]));
    series.y.forEach((y, i) => {
      if (!canShow(panel.y, y) || !(isInside[i] || crosses(i))) return;
      const reach = (series.error?.[i] ?? 0) + (series.tile_height ?? 0) / 2;
      for (const value of [y - reach, y, y + reach]) extent.include(value);
    });
  };
  // A failed point may lie anywhere, so it must not set the scale.
  panel.series.filter(series => series.look !== 'crosses').forEach(include);
  if (extent.empty) panel.series.forEach(include);
  for (const rule of panel.rules)
    if (!rule.vertical) extent.include(rule.at);
  return extent.span();
}

/** In the place of a model chart's means, those of the bins in the span. Null where the chart's own points serve. */
function panelsOfBins(chart, allBins, span) {
  const {span: [first, last], most_in_view: mostInView, label, merged} = chart.bins;
  const [top, bottom] = chart.panels;
  const own = top.series[0].x;
  // A few points more or less are not worth unpacking millions of bins.
  if (own.filter(x => x >= span[0] && x <= span[1]).length > 0.6 * own.length && span[1] - span[0] > (last - first) / 2)
    return null;
  const count = allBins.count(span);
  const isTooFast = mostInView !== null && count > mostInView;
  const size = Math.ceil(isTooFast ? Math.max(count / 60, mostInView / 20) : count / Math.max(400, own.length));
  // The amplitude of a last, short group would be that of a part of a period.
  const points = isTooFast ? allBins.sums(span, size).filter(({n}) => n > size / 2).map(amplitudeOfBins) :
                             allBins.sums(span, size).map(meanOfBins);
  const look = points.length > 60 ? 'dots' : 'marks';
  const series = (like, valueOf, more) => ({...like, x: points.map(({x}) => x), y: points.map(valueOf), ...more});
  const each = size * merged;
  const meansNote = each > 1 ? `Each point is the mean of ${each} fitted ones.` : 'Each point is a single fitted one.';
  return {
    note: isTooFast ? chart.points_note : meansNote,
    panels: [
      {
        ...top,
        y: isTooFast ? top.y : {...top.y, label},
        series: [
          series(top.series[0], ({y}) => y, {look, error: points.map(({sigma}) => sigma)}),
          series(top.series[1], ({model}) => model)
        ]
      },
      {...bottom, series: [series(bottom.series[0], ({y, model, sigma}) => (y - model) / (sigma || 1), {look})]}
    ]
  };
}

function viewOf(chart, allBins, zoom) {
  const span = zoom.x ?? spanOfPoints(chart);
  const {panels, note} =
      (allBins && panelsOfBins(chart, allBins, span)) ?? {panels: chart.panels, note: chart.points_note};
  return {
    x: chart.x,
    span,
    note: [note, chart.note].filter(Boolean).join(' '),
    panels: panels.map((panel, k) => ({...panel, span: zoom.y?.[k] ?? spanOfPanel(panel, chart.x, span)}))
  };
}

/** The zoom with which a chart opens. */
function openingZoom(chart) {
  const spanOf = axis => axis.opening?.map(value => positionOf(axis, value));
  return {x: spanOf(chart.x), y: chart.panels.map(panel => spanOf(panel.y))};
}
