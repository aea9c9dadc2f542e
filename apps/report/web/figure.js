// A figure on the page: it keeps a chart's zoom, draws it at its own width, and has the buttons and the table.

const darkScheme = matchMedia('screen and (prefers-color-scheme: dark)');

class Figure {
  constructor(element) {
    this.element = element;
    this.chart = JSON.parse(element.querySelector('script.chart').textContent);
    this.allBins = this.chart.bins && new AllBins(element.querySelector('script.bins'));
    this.caption = element.querySelector('figcaption');
    const title = this.chart.title = element.querySelector('h3').textContent;
    this.plot = htmlElement('div', {
      'class': 'plot',
      'tabindex': 0,
      'role': 'application',
      'aria-roledescription': 'chart',
      'aria-label': title,
      'aria-describedby': 'help'
    });
    this.table = htmlElement('div', {class: 'table', tabindex: 0, hidden: ''});
    this.caption.before(this.plot, this.tools());
    this.caption.after(this.table);
    this.zoom = this.opening = openingZoom(this.chart);
  }

  tools() {
    const button = (text, label, action) => {
      const made = htmlElement('button', {'type': 'button', 'title': label, 'aria-label': label}, text);
      made.addEventListener('click', () => action(made));
      return made;
    };
    this.whileZoomed = [
      button(
          'Reset', 'Reset the zoom',
          () => {
            this.show(this.opening);
            this.plot.focus();
          }),
      button('←', 'Move left', () => this.move(-0.5, 0)), button('→', 'Move right', () => this.move(0.5, 0))
    ];
    return htmlElement(
        'div', {class: 'tools'}, ...this.whileZoomed, button('+', 'Zoom in', () => this.magnify(2)),
        button('−', 'Zoom out', () => this.magnify(0.5)),
        filled(
            button('Table', 'Table of the values in view', own => this.toggleTable(own)), {'aria-expanded': 'false'},
            []),
        button('SVG', 'Save as SVG', () => saveFile(this.chart.title, 'svg', 'image/svg+xml', this.svgText())),
        button('CSV', 'Save as CSV', () => saveFile(this.chart.title, 'csv', 'text/csv', csvText(this.columns()))));
  }

  /** The width on paper or in a file. */
  get usualWidth() { return this.element.classList.contains('wide') ? 1100 : 536; }

  columns() { return columnsOf(this.drawing); }

  svgText() {
    return new XMLSerializer().serializeToString(
        new Drawing(this.chart, this.view, this.usualWidth, lightTheme, true).svg);
  }

  toggleTable(button) {
    this.table.hidden = !this.table.hidden;
    button.setAttribute('aria-expanded', !this.table.hidden);
    this.show(this.zoom);
  }

  draw(width = this.plot.clientWidth, theme = darkScheme.matches ? darkTheme : lightTheme) {
    this.view ??= viewOf(this.chart, this.allBins, this.zoom);
    this.drawing = new Drawing(this.chart, this.view, Math.max(240, width), theme);
    this.plot.replaceChildren(filled(this.drawing.svg, {'role': 'img', 'aria-label': this.chart.title}, []));
    this.caption.textContent = this.view.note;
    this.whileZoomed.forEach((button, k) => button.hidden = k === 0 ? this.zoom === this.opening : !this.zoom.x);
  }

  show(zoom) {
    this.zoom = zoom;
    this.view = viewOf(this.chart, this.allBins, zoom);
    hideTip();
    this.draw();
    this.table.replaceChildren(...this.table.hidden ? [] : [valuesTable(this.columns())]);
  }

  /** Keeps x within the data, and shows all once its span holds them. A span too short for its numbers is ignored. */
  showSpans(x, ys = []) {
    const isTooShort = span => span && !(span[1] - span[0] > 1e-12 * Math.max(...span.map(Math.abs), 1e-180));
    if ([x, ...ys].some(isTooShort)) return;
    const [least, most] = spanOfPoints(this.chart);
    const length = x[1] - x[0];
    if (length < most - least) {
      const low = clamp(x[0], least, most - length);
      return this.show({x: [low, low + length], y: ys});
    }
    const heightOf = span => span[1] - span[0];
    const whole = viewOf(this.chart, null, {}).panels;
    if (ys.some((span, k) => span && heightOf(span) < 0.999 * heightOf(whole[k].span))) return this.show({x, y: ys});
    this.show(this.opening.x ? {} : this.opening);
  }

  /** About a place in pixels, or else the middle. */
  magnify(factor, place) {
    const spanOf = (scale, pixel) => {
      const centre = scale.positionAt(pixel ?? (scale.from + scale.to) / 2);
      return [scale.low, scale.high].map(end => centre + (end - centre) / factor);
    };
    const {x, panels} = this.drawing;
    this.showSpans(spanOf(x, place?.x), isMap(this.chart) ? panels.map(({y}) => spanOf(y, place?.y)) : []);
  }

  /** By parts of the frame's width and height. Only an axis that is zoomed moves up or down. */
  move(right, up) {
    const spanOf = ({low, high}, part) => [low, high].map(end => end + part * (high - low));
    const {x, panels} = this.drawing;
    this.showSpans(spanOf(x, right), panels.map(({y}, k) => this.zoom.y?.[k] && spanOf(y, y.to < y.from ? up : -up)));
  }
}
