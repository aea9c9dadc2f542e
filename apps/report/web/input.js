// The pointer, the keys and the tooltip of a figure.

const tip = document.getElementById('tip');
let ring = null;  // about the point that the tooltip speaks of
let scrollOfTip;  // where the page stood when the tooltip was placed

function hideTip() {
  tip.hidden = true;
  ring?.remove();
}

/** The event may come after a key has shown a tooltip, from the scrolling that brought its chart into view. */
function hideTipIfScrolled() {
  if (scrollY !== scrollOfTip) hideTip();
}

class FigureInput {
  constructor(figure) {
    this.figure = figure;
    const listen = (type, handler, options) => figure.plot.addEventListener(type, handler.bind(this), options);
    listen('pointerdown', this.press);
    listen('pointermove', this.movePointer);
    listen('pointerup', this.release);
    listen('pointercancel', this.cancel);
    // A finger leaves as soon as it is lifted. Its tooltip stays until the next touch, or until the page scrolls.
    listen('pointerleave', event => event.pointerType === 'touch' || this.hideOwnTip());
    listen('dblclick', () => figure.zoom === figure.opening || figure.show(figure.opening));
    listen('wheel', this.turnWheel, {passive: false});
    listen('keydown', this.pressKey);
    listen('blur', this.cancel);
  }

  placeOf(event) {
    const box = this.figure.drawing.svg.getBoundingClientRect();
    return {x: event.clientX - box.left, y: event.clientY - box.top};
  }

  /** The one that a place is in, or nearest to. */
  panelAt(place) {
    const {panels} = this.figure.drawing;
    return panels.find(({frame}) => place.y <= frame.bottom + 5) ?? panels.at(-1);
  }

  showPoint(point) {
    hideTip();
    if (!point) return;
    const {chart, view, drawing} = this.figure;
    this.current = {point, drawing};
    ring = svgElement(
        'circle',
        {'cx': point.x, 'cy': point.y, 'r': 7, 'fill': 'none', 'stroke': drawing.theme.ink, 'stroke-width': 1.5});
    drawing.svg.append(ring);
    tip.textContent = tipText(chart, view, point);
    tip.hidden = false;
    scrollOfTip = scrollY;
    const box = drawing.svg.getBoundingClientRect();
    const [x, y] = [box.left + point.x, box.top + point.y];
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    tip.style.left = `${Math.max(8, Math.min(x + 14, room))}px`;
    tip.style.top = `${Math.max(0, y + 14 + tip.offsetHeight < innerHeight ? y + 14 : y - 14 - tip.offsetHeight)}px`;
  }

  /** With a `heightWeight` of 0, only x counts. */
  nearestTo(place, points, heightWeight = 1) {
    const distance = point => (point.x - place.x) ** 2 + heightWeight * (point.y - place.y) ** 2;
    return points.reduce((best, point) => distance(point) < distance(best) ? point : best, points[0]);
  }

  /**
   * What is being dragged out: nothing until the pointer has moved, and only a stretch of x until it has also risen or
   * sunk.
   */
  draggedBox(place) {
    if (!this.start || Math.abs(place.x - this.start.x) < 8) return null;
    const panel = this.panelAt(this.start);
    const hasHeight = Math.abs(place.y - this.start.y) > (isMap(this.figure.chart) ? 8 : 24);
    const ordered = (a, b, low, high) => [Math.min(a, b), Math.max(a, b)].map(end => clamp(end, low, high));
    const {left, right, top, bottom} = panel.frame;
    return {
      panel,
      hasHeight,
      xs: ordered(this.start.x, place.x, left, right),
      ys: hasHeight ? ordered(this.start.y, place.y, top, bottom) : [top, bottom]
    };
  }

  press(event) {
    if (event.button !== 0) return;
    this.start = this.placeOf(event);
    this.figure.plot.setPointerCapture(event.pointerId);
  }

  movePointer(event) {
    const place = this.placeOf(event);
    const box = this.draggedBox(place);
    this.selection?.remove();
    if (!box) return this.showPoint(this.nearestTo(place, this.panelAt(place).points));
    hideTip();
    const {xs, ys} = box;
    const {svg, theme} = this.figure.drawing;
    this.selection = svgElement(
        'rect', {x: xs[0], y: ys[0], width: xs[1] - xs[0], height: ys[1] - ys[0], fill: theme.faint, opacity: 0.25});
    svg.append(this.selection);
  }

  release(event) {
    const place = this.placeOf(event);
    const box = this.draggedBox(place);
    this.cancel();
    if (!box) return this.showPoint(this.nearestTo(place, this.panelAt(place).points));
    const spanOf = (scale, pixels) => pixels.map(pixel => scale.positionAt(pixel)).sort((a, b) => a - b);
    const {x, panels} = this.figure.drawing;
    this.figure.showSpans(
        spanOf(x, box.xs),
        panels.map(panel => panel === box.panel && box.hasHeight ? spanOf(panel.y, box.ys) : undefined));
  }

  cancel() {
    this.start = null;
    this.selection?.remove();
    this.hideOwnTip();
  }

  hideOwnTip() {
    if (this.figure.plot.contains(ring)) hideTip();
  }

  /** The wheel alone scrolls the page. A pinch on a touchpad arrives as the wheel with Ctrl. */
  turnWheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    this.figure.magnify(2 ** -clamp(event.deltaY / 100, -1, 1), this.placeOf(event));
  }

  /** The point that was last shown, unless the chart has been drawn anew since. */
  get point() { return this.current?.drawing === this.figure.drawing ? this.current.point : undefined; }

  get allPoints() { return this.figure.drawing.panels.flatMap(panel => panel.points); }

  stepAlongSeries(steps) {
    const series = (this.point ?? this.allPoints[0])?.series;
    const points = this.allPoints.filter(point => point.series === series);
    this.showPoint(points[clamp(points.indexOf(this.point) + steps, 0, points.length - 1)]);
  }

  /** To the next series or, among tiles, to the next row. */
  stepDown(steps) {
    const {point, allPoints} = this;
    if (!point) return this.stepAlongSeries(1);
    if (point.series.look === 'tiles')
      return this.showPoint(this.nearestTo(point, allPoints.filter(other => (other.y - point.y) * steps > 0)) ?? point);
    const all = [...new Set(allPoints.map(({series}) => series))];
    const series = all.at((all.indexOf(point.series) + steps) % all.length);
    this.showPoint(this.nearestTo(point, allPoints.filter(other => other.series === series), 0));
  }

  /** About the point that is shown, which stays so. */
  magnifyAtPoint(factor) {
    const {point} = this;
    this.figure.magnify(factor, point);
    if (point)
      this.showPoint(this.nearestTo(
          point, this.allPoints.filter(({series}) => series.name === point.series.name),
          isMap(this.figure.chart) ? 1 : 0));
  }

  pressKey(event) {
    const {figure} = this;
    const arrow = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1]}[event.key];
    const followArrow = () => {
      if (event.shiftKey)
        figure.move(arrow[0] / 4, arrow[1] / 4);
      else if (arrow[0] !== 0)
        this.stepAlongSeries(arrow[0]);
      else
        this.stepDown(-arrow[1]);
    };
    const action = arrow ? followArrow : {
      'Home': () => this.stepAlongSeries(-Infinity),
      'End': () => this.stepAlongSeries(Infinity),
      '+': () => this.magnifyAtPoint(2),
      '=': () => this.magnifyAtPoint(2),
      '-': () => this.magnifyAtPoint(0.5),
      '0': () => figure.show(figure.opening)
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
