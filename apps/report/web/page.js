// Starts the page: draws the figures, and draws them again for another width, another colour scheme or paper.

/** A browser may break a line within 1e-05 or 2026-12-31, or before "million". */
function keepNumbersWhole(element) {
  const parts = element.textContent.split(/(\d[\d.]*(?:e?[-+]\d+){1,2}|\d[\d.]* (?:[mb]illion|thread))/);
  if (parts.length > 1)
    element.replaceChildren(...parts.map((part, k) => k % 2 ? htmlElement('span', {class: 'whole'}, part) : part));
}

document.querySelectorAll('section p, td.text, th, caption, h3, pre').forEach(keepNumbersWhole);

const figures = [...document.querySelectorAll('figure')].map(element => new Figure(element));
let unfolded;  // while the page is being printed: the tables that were folded

function drawFigures(isWanted = () => true) {
  // All widths are read first, so that the browser lays the page out only once.
  const widths = figures.map(figure => figure.plot.clientWidth);
  figures.forEach((figure, k) => unfolded || !isWanted(figure, widths[k]) || figure.draw(widths[k]));
}

const drawResized = () => drawFigures((figure, width) => figure.drawing?.width !== width);
figures.forEach(figure => new FigureInput(figure));
drawResized();
drawResized();  // the charts may have brought a scroll bar
addEventListener('resize', drawResized);
darkScheme.addEventListener('change', () => drawFigures());

addEventListener('scroll', hideTipIfScrolled, {passive: true});
addEventListener('pointerdown', hideTip);
addEventListener('keydown', event => event.key === 'Escape' && hideTip());

addEventListener('beforeprint', () => {
  unfolded ??= document.querySelectorAll('details:not([open])');
  unfolded.forEach(details => details.open = true);
  figures.forEach(figure => figure.draw(figure.usualWidth, lightTheme));
});
addEventListener('afterprint', () => {
  unfolded?.forEach(details => details.open = false);
  unfolded = undefined;
  drawFigures();
});
