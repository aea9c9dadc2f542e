// Numbers as text, the width of text, and making elements. A user's text only ever becomes an element's textContent.

const fontFamily = 'system-ui, "Segoe UI", Helvetica, Arial, sans-serif';
const fontSize = 12;
const ruler = document.createElement('canvas').getContext('2d');

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

function textWidth(text, font = `${fontSize}px`) {
  ruler.font = `${font} ${fontFamily}`;
  return ruler.measureText(text).width;
}

/** Cut to a width in pixels, with dots in the place of its end. */
function textWithin(text, width) {
  if (textWidth(text) <= width) return text;
  const letters = [...text].slice(0, 200);
  while (letters.length > 1 && textWidth(letters.join('') + '…') > width) letters.pop();
  return letters.join('') + '…';
}

/** Lines of at most that width, but for single words that are wider. */
function wrappedText(text, width, font) {
  const lines = [];
  for (const word of text.split(' ').filter(Boolean)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && textWidth(longer, font) <= width)
      lines[lines.length - 1] = longer;
    else
      lines.push(word);
  }
  return lines;
}

/** Whole numbers keep all their digits. */
function numberText(value, digits = 6) {
  if (!Number.isFinite(value)) return '-';
  if (Number.isInteger(value) && Math.abs(value) < 1e12) return String(value);
  const rounded = Number(value.toPrecision(clamp(digits, 1, 17)));
  const size = Math.abs(rounded);
  return (size >= 1e12 || size < 1e-4 ? rounded.toExponential() : String(rounded)).replace('e+', 'e');
}

/** How many digits of a value reach down to the place of `fineness`. */
function digitsDownTo(value, fineness) {
  const digits = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(fineness)) + 1;
  return Number.isFinite(digits) ? digits : 6;
}

function valueWithError(value, error) {
  if (!(error > 0)) return numberText(value);
  return `${numberText(value, Math.max(3, digitsDownTo(value, error / 100)))} ± ${numberText(error, 3)}`;
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) element.setAttribute(name, typeof value === 'number' ? +value.toFixed(2) : value);
  element.append(...children);
  return element;
}

function htmlElement(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svgElement(tag, attributes = {}, ...children) {
  return filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}
