// Laying out a chart's view as one SVG of a given width, with its legend, axes and labels. One unit is one pixel.

const lineHeight = 15;
const boxesMeet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** Of the two ends of a level line, the one that is further from any point. */
function freerEnd(frame, y, points) {
  const room = x => points.reduce((least, point) => Math.min(least, Math.hypot(point.x - x, point.y - y)), Infinity);
  return {x: room(frame.left + 50) > room(frame.right - 50) ? frame.left : frame.right, y};
}

class Drawing {
  /** A `captioned` one has the title and the note too, for a file of its own. */
  constructor(chart, view, width, theme, captioned = false) {
    Object.assign(this, {chart, view, width, theme});
    this.svg = svgElement(
        'svg', {'font-family': fontFamily, 'font-size': fontSize, fill: theme.faint},
        svgElement('rect', {width: '100%', height: '100%', fill: theme.paper}));
    this.panels = [];  // each with its scale `y`, its `frame` and its `points` in view
    this.bottom = 0;   // of what has been drawn

    if (captioned)
      this.addParagraph(chart.title, {'font-size': 14, 'font-weight': 'bold', fill: theme.ink}, 'bold 14px');
    this.addLegend();
    this.left = this.leftMargin();
    this.right = width - 14;
    this.x = new Scale(view.x, view.span, this.left, this.right);
    view.panels.forEach(panel => this.addPanel(panel));
    this.addAxisOfX();
    if (captioned) this.addParagraph(view.note);
    this.svg.setAttributeNS('http://www.w3.org/2000/xmlns/', 'xmlns', this.svg.namespaceURI);
    const height = Math.ceil(this.bottom + 4);
    filled(this.svg, {width, height, viewBox: `0 0 ${width} ${height}`}, []);
  }

  addText(x, y, text, attributes = {}) { this.svg.append(svgElement('text', {x, y, ...attributes}, text)); }

  addPath(kind, d, stroke, attributes = {}) {
    if (d) this.svg.append(svgElement('path', {class: kind, d, stroke, fill: 'none', ...attributes}));
  }

  addParagraph(text, attributes, font) {
    for (const line of wrappedText(text, this.width - 12, font))
      this.addText(6, this.bottom += lineHeight + 3, line, attributes);
    this.bottom += 6;
  }

  addLegend() {
    let x = Infinity;
    const roomFor = width => {
      if (x + width > this.width) [x, this.bottom] = [2, this.bottom + 18];
      return (x += width + 14) - width - 14;
    };
    for (const series of this.view.panels.flatMap(panel => panel.series)) {
      if (!series.name || series.x.length === 0 || series.look === 'tiles') continue;
      const name = textWithin(series.name, this.width - 34);
      const left = roomFor(31 + textWidth(name));
      const y = this.bottom - 8;
      const line = hasLine(series) || series.look === 'bars' ? `M${left} ${y}h26` : '';
      this.svg.append(filled(seriesGroup(series, this.theme, [{x: left + 13, y}], line), {class: 'key'}, []));
      this.addText(left + 31, y + 4, name, {fill: this.theme.ink});
    }
    const {shades} = this.chart;
    if (!shades) return;
    const low = textWithin(shades.label ? `${shades.label}:  ${shades.lowest}` : shades.lowest, this.width - 200);
    const left = roomFor(textWidth(low) + 132 + textWidth(shades.highest)) + textWidth(low) + 6;
    this.addText(left - 6, this.bottom - 4, low, {'text-anchor': 'end', fill: this.theme.ink});
    for (let k = 0; k < 30; ++k)
      this.svg.append(svgElement(
          'rect', {x: left + 4 * k, y: this.bottom - 13, width: 4.5, height: 10, fill: shadeColour(shades, k / 29)}));
    this.addText(left + 126, this.bottom - 4, shades.highest, {fill: this.theme.ink});
  }

  /** A map keeps its shape on a narrow screen. Rows of names keep their height. */
  heightOf(panel) {
    if (!isMap(this.chart) || panel.y.categories) return panel.height;
    return Math.max(120, panel.height * Math.min(1, (this.width - 70) / 464));
  }

  ticksOfY(scale) { return scale.ticks(Math.max(3, Math.floor(Math.abs(scale.to - scale.from) / 45))); }

  /** An axis's name is turned, and takes as many lines as it needs. */
  nameOfY(panel) {
    const room = this.heightOf(panel) + 16;
    return wrappedText(panel.y.label, room).slice(0, 2).map(line => textWithin(line, room));
  }

  leftMargin() {
    const margins = this.view.panels.flatMap(
        panel => this.ticksOfY(new Scale(panel.y, panel.span, 0, this.heightOf(panel)))
                     .map(tick => 12 + lineHeight * this.nameOfY(panel).length + textWidth(tick.text)));
    return Math.ceil(Math.min(Math.max(56, ...margins), 0.42 * this.width));
  }

  addPanel(panel) {
    const {x, theme} = this;
    const ruleTops = this.addLabelsOfRules(panel.rules.filter(rule => rule.vertical && x.shows(rule.at)));
    const frame = {left: this.left, right: this.right, top: this.bottom + 10};
    this.bottom = frame.bottom = frame.top + this.heightOf(panel);
    const y =
        new Scale(panel.y, panel.span, ...panel.y.categories ? [frame.top, frame.bottom] : [frame.bottom, frame.top]);
    if (this.chart.equal_scales) {
      x.match(y);
      y.match(x);
    }
    this.addAxisOfY(panel, y, frame);

    const level = panel.rules.filter(rule => !rule.vertical && y.shows(rule.at));
    for (const rule of level) this.addRule(rule, `M${pointText(frame.left, y.place(rule.at))}H${frame.right}`);
    for (const [rule, top] of ruleTops)
      this.addRule(rule, `M${pointText(x.place(rule.at), top ?? frame.top)}V${frame.bottom}`);

    // An inner SVG cuts off the lines that leave the frame.
    const box = {
      x: frame.left - 5,
      y: frame.top - 5,
      width: frame.right - frame.left + 10,
      height: frame.bottom - frame.top + 10
    };
    const inner = svgElement('svg', {...box, viewBox: Object.values(box).map(value => value.toFixed(2)).join(' ')});
    const points = panel.series.flatMap(series => {
      const own = placedPoints(series, x, y);
      inner.append(
          series.look === 'tiles' ? tilesGroup(series, this.chart.shades, x, y) :
                                    curveGroup(series, theme, own, x, y, panel.rules[0]?.at ?? 0));
      return own;
    });
    this.svg.append(inner);
    this.addPath('frame', `M${frame.left} ${frame.top}V${frame.bottom}H${frame.right}`, theme.frame);

    const taken = points.filter(({series}) => hasMarks(series) && series.look !== 'dots')
                      .map(point => ({left: point.x - 5, right: point.x + 5, top: point.y - 5, bottom: point.y + 5}));
    for (const rule of level) this.addLabel(rule.label, freerEnd(frame, y.place(rule.at) - 9, points), frame, taken);
    for (const point of points) this.addLabel(point.series.labels?.[point.index], point, frame, taken);
    this.panels.push({y, frame, points});
  }

  addAxisOfY(panel, y, frame) {
    const ticks = this.ticksOfY(y);
    const name = this.nameOfY(panel);
    // Rows of names are parted by lines.
    const levels = ticks.map(tick => tick.value - (panel.y.categories ? 0.5 : 0)).filter(value => y.shows(value));
    const across = levels.map(value => `M${pointText(frame.left, y.place(value))}H${frame.right}`);
    const upright = this.view.x.categories ?
        [] :
        this.x.ticksSideBySide().map(tick => `M${pointText(this.x.place(tick.value), frame.top)}V${frame.bottom}`);
    this.addPath('grid', [...across, ...upright].join(''), this.theme.grid);
    for (const tick of ticks)
      this.addText(
          frame.left - 7, y.place(tick.value) + 4, textWithin(tick.text, frame.left - 8 - lineHeight * name.length),
          {class: 'tick-y', 'text-anchor': 'end'});
    name.forEach((line, k) => this.addText(0, 0, line, {
      'transform': `translate(${12 + lineHeight * k} ${(frame.top + frame.bottom) / 2})rotate(-90)`,
      'text-anchor': 'middle',
      'fill': this.theme.ink
    }));
  }

  addAxisOfX() {
    const {x} = this;
    const ticks = x.axis.categories ? x.ticks() : x.ticksSideBySide();
    const longest = Math.min(110, Math.max(0, ...ticks.map(tick => textWidth(tick.text))));
    const areTurned = x.axis.categories && longest + 6 > x.pixelsPerUnit;
    for (const {value, text} of ticks) {
      if (areTurned) {
        this.addText(0, 0, textWithin(text, 110), {
          'transform': `translate(${pointText(x.place(value) + 4, this.bottom + 6)})rotate(-90)`,
          'text-anchor': 'end'
        });
      } else {
        this.addText(
            Math.min(x.place(value), this.width - textWidth(text) / 2), this.bottom + 17, text,
            {class: 'tick-x', 'text-anchor': 'middle'});
      }
    }
    this.bottom += areTurned ? longest + 8 : 20;
    for (const line of wrappedText(x.axis.label, this.right - this.left).slice(0, 3))
      this.addText(
          (this.left + this.right) / 2, this.bottom += lineHeight, textWithin(line, this.right - this.left),
          {'text-anchor': 'middle', 'fill': this.theme.ink});
  }

  addRule(rule, d) { this.addPath('rule', d, this.theme.faint, {'stroke-dasharray': dashesOf(rule)}); }

  /**
   * Each upright rule rises above the frame to a row of its own, and its label hangs from it like a flag. The rows are
   * so ordered that no rule crosses a label. Returns the top of each rule; one without a label has none.
   */
  addLabelsOfRules(rules) {
    const tops = new Map(rules.map(rule => [rule, undefined]));
    const flags = rules.filter(rule => rule.label)
                      .slice(0, 8)
                      .map(rule => ({rule, x: this.x.place(rule.at), width: textWidth(rule.label)}));
    const fitRight = flags.filter(flag => flag.x + 4 + flag.width <= this.width);
    const fitLeft = flags.filter(flag => flag.x - 4 - flag.width >= 0);
    const flyRight = fitRight.length === flags.length || fitLeft.length < flags.length ? fitRight : [];
    const flyLeft = flags.filter(flag => !flyRight.includes(flag));
    for (const flag of [...flyRight.sort((a, b) => a.x - b.x), ...flyLeft.sort((a, b) => b.x - a.x)]) {
      const isLeft = flyLeft.includes(flag);
      tops.set(flag.rule, this.bottom + 6);
      this.bottom += lineHeight;
      this.addText(
          flag.x + (isLeft ? -4 : 4), this.bottom + 2,
          isLeft ? textWithin(flag.rule.label, flag.x - 4) : flag.rule.label,
          {class: 'flag', 'text-anchor': isLeft ? 'end' : 'start', 'fill': this.theme.ink});
    }
    if (flags.length > 0) this.bottom -= 4;
    return tops;
  }

  /** Beside a point, wherever it covers no mark and no other label; nowhere if there is no room. */
  addLabel(text, point, frame, taken) {
    if (!text) return;
    const width = textWidth(text);
    for (const lines of this.view.panels[0].y.categories ? [0, -1, 1] : [0, -1, 1, -2, 2])
      for (const left of [point.x + 8, point.x - 8 - width]) {
        const middle = point.y + 13 * lines;
        const box = {left, right: left + width, top: middle - 5.5, bottom: middle + 5.5};
        const isInside =
            left >= frame.left && box.right <= this.width && box.top >= frame.top - 6 && box.bottom <= frame.bottom;
        if (!isInside || taken.some(other => boxesMeet(box, other))) continue;
        taken.push(box);
        if (point.series && lines !== 0)
          this.addPath(
              'leader', `M${pointText(point.x, point.y)}L${pointText(left > point.x ? left : box.right, middle)}`,
              this.theme.faint);
        this.svg.append(
            svgElement('rect', {x: left - 1, y: box.top, width: width + 2, height: 11, fill: this.theme.paper}));
        return this.addText(left, middle + 4, text, {class: 'label', fill: this.theme.ink});
      }
  }
}
