// Measures the contrast of a page's text. It runs in the page.
"use strict";

// The visible text under `root` whose contrast with what is behind it is under 4.5:1, by WCAG 2's
// formula.
function faintText(root) {
  const channels = (colour) => {
    const [red, green, blue, alpha = 1] = colour.match(/[\d.]+/g).map(Number);
    return [red, green, blue, alpha];
  };
  const over = (under, [red, green, blue, alpha], opacity = 1) =>
    [red, green, blue].map((each, i) => each * alpha * opacity + under[i] * (1 - alpha * opacity));
  const luminance = (colour) =>
    colour
      .map((each) => (each / 255 <= 0.04045 ? each / 255 / 12.92 : ((each / 255 + 0.055) / 1.055) ** 2.4))
      .reduce((sum, each, i) => sum + each * [0.2126, 0.7152, 0.0722][i], 0);

  function contrast(element) {
    const ancestors = [];
    for (let each = element; each; each = each.parentElement) ancestors.unshift(getComputedStyle(each));
    let [behind, opacity] = [[255, 255, 255], 1];
    for (const style of ancestors) {
      opacity *= Number(style.opacity);
      behind = over(behind, channels(style.backgroundColor), opacity);
    }
    const ink = over(behind, channels(ancestors.at(-1).color), opacity);
    const [darker, lighter] = [luminance(ink), luminance(behind)].sort((a, b) => a - b);
    return (lighter + 0.05) / (darker + 0.05);
  }

  const found = [];
  for (const element of root.querySelectorAll(":not(style, script, title)")) {
    const own = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
    const text = own.map((node) => node.data).join("").trim();
    const ratio = text && element.checkVisibility() ? contrast(element) : Infinity;
    if (ratio < 4.5) found.push(`"${text}" at ${ratio.toFixed(1)}:1`);
  }
  return found;
}

module.exports = { faintText };
