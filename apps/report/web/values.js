// The values of a chart's view: as the text of a tooltip, as a table, and as files.

const valueOn = (axis, value) => axis.categories?.[Math.round(value)] ?? value;
const joined = (...parts) => parts.filter(Boolean).join(', ');

function tipText(chart, view, {series, index}) {
  const line = (label, value, text) => [label, typeof value === 'string' ? value : text].filter(Boolean).join(': ');
  const x = series.x[index];
  const spacing = Math.abs(series.x[index > 0 ? index - 1 : 1] - x);
  const lines = [line(view.x.label, valueOn(view.x, x), numberText(x, clamp(digitsDownTo(x, spacing / 10), 6, 15)))];
  const addValue = (panel, one, i) => lines.push(
      line(joined(one.name, panel.y.label), valueOn(panel.y, one.y[i]), valueWithError(one.y[i], one.error?.[i])));
  const own = view.panels.find(panel => panel.series.includes(series));
  addValue(own, series, index);
  if (series.shade && chart.shades.label) lines.push(`${chart.shades.label}: ${numberText(series.shade[index])}`);
  if (series.tips?.[index]) lines.push(series.tips[index]);
  // What the other series have at the same x.
  if (!isMap(chart) && !own.y.categories)
    for (const panel of view.panels)
      for (const other of panel.series)
        if (other !== series && other.x.includes(x) && lines.length < 8) addValue(panel, other, other.x.indexOf(x));
  return lines.join('\n');
}

/**
 * Of a drawing, columns {heading, cells}: side by side if all series have the same x, else with a row for each point.
 */
function columnsOf({chart, view, x, panels: [{y}]}) {
  const all =
      view.panels.flatMap(panel => panel.series.filter(series => series.x.length > 0).map(series => ({panel, series})));
  // Points that an axis cannot show, such as 0 on a logarithmic one, stay in the table.
  const isWithin = (scale, value) => !canShow(scale.axis, value) || scale.shows(value);
  const inView = series => [...series.x.keys()].filter(
      i => isWithin(x, series.x[i]) && (!isMap(chart) || isWithin(y, series.y[i])));
  const sharesX = ({series: {x}}) =>
      x.length === all[0].series.x.length && x.every((value, i) => value === all[0].series.x[i]);
  const column = (heading, rows, cell) => ({heading, cells: rows.map(cell)});
  let columns;
  if (all.length > 0 && all.every(sharesX) && !isMap(chart)) {
    const rows = inView(all[0].series);
    columns = [column(view.x.label, rows, i => valueOn(view.x, all[0].series.x[i]))];
    for (const {panel, series} of all)
      columns.push(
          column(joined(series.name, panel.y.label), rows, i => valueOn(panel.y, series.y[i])),
          column(joined(series.name, 'error'), rows, i => series.error?.[i]),
          column(joined(series.name, 'note'), rows, i => series.tips?.[i]));
  } else {
    const rows = all.flatMap(({panel, series}) => inView(series).map(i => ({panel, series, i})));
    columns = [
      column('series', rows, ({series}) => series.name),
      column(view.x.label, rows, ({series, i}) => valueOn(view.x, series.x[i])),
      ...view.panels.map(
          own => column(own.y.label, rows, ({panel, series, i}) => panel === own ? valueOn(own.y, series.y[i]) : '')),
      column('error', rows, ({series, i}) => series.error?.[i]),
      column(chart.shades?.label || 'shade', rows, ({series, i}) => series.shade?.[i]),
      column('note', rows, ({series, i}) => series.tips?.[i])
    ];
  }
  return columns.filter(({cells}) => cells.some(cell => cell || cell === 0));
}

function valuesTable(columns) {
  const mostRows = 500;
  const count = columns[0]?.cells.length ?? 0;
  const kindOf = ({cells}) => cells.some(cell => typeof cell === 'number') ? 'r' : undefined;
  const kinds = columns.map(kindOf);
  const row = (tag, textOf) =>
      htmlElement('tr', {}, ...columns.map((column, c) => htmlElement(tag, {class: kinds[c]}, textOf(column))));
  const table = htmlElement('table', {}, htmlElement('thead', {}, row('th', ({heading}) => heading)));
  if (count > mostRows)
    table.prepend(htmlElement('caption', {class: 'note'}, `The first ${mostRows} of ${count} rows. The CSV has all.`));
  for (let r = 0; r < Math.min(count, mostRows); ++r)
    table.append(row('td', ({cells}) => typeof cells[r] === 'number' ? numberText(cells[r], 8) : cells[r] ?? ''));
  return table;
}

/** Text that a spreadsheet would run as a formula gets an apostrophe before it. */
function csvCell(cell) {
  if (typeof cell === 'number') return Number.isFinite(cell) ? String(cell) : '';
  const text = (cell ?? '').replace(/^(?=\s*[=+\-@])/, '\'');
  return /[,;"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csvText(columns) {
  const line = cellOf => columns.map(column => csvCell(cellOf(column))).join(',') + '\n';
  return line(({heading}) => heading) + (columns[0]?.cells ?? []).map((_, r) => line(({cells}) => cells[r])).join('');
}

function saveFile(title, extension, type, text) {
  const name = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '-').replace(/^-|-$/g, '').slice(0, 60) || 'chart';
  const href = URL.createObjectURL(new Blob([text], {type}));
  htmlElement('a', {href, download: `${name}.${extension}`}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
