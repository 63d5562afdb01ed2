// What the charts have in common.

// A chart has its own background, so it is legible even where the page's theme is not the system's.
const STYLE = `
  svg { --paper: #fff; --ink: #1f2328; --grid: #d8dee4; --blue: #0969da; --orange: #bc4c00 }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #0d1117; --ink: #e6edf3; --grid: #30363d; --blue: #4493f8; --orange: #f0883e }
  }
  text { font: 13px system-ui, sans-serif; fill: var(--ink) }
  .title { font-weight: 600 } .end { text-anchor: end } .middle { text-anchor: middle }
  .paper { fill: var(--paper) } .faster { fill: var(--blue) } .slower { fill: var(--orange) }
  line { stroke: var(--grid) } .par { stroke: var(--ink) }
  polyline { fill: none; stroke-width: 2 }
  .ours { stroke: var(--blue) } .peer { stroke: var(--orange); stroke-dasharray: 5 3 }`;

export const text = (x, y, style, content) => `<text x="${x}" y="${y}" class="${style}">${content}</text>`;

export function picture(title, width, height, shapes) {
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" role="img">
<title>${title}</title>
<style>${STYLE}
</style>
<rect width="100%" height="100%" rx="6" class="paper"/>
${shapes.join("\n")}
</svg>
`;
}
