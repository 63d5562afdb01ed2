// Numbers and tables as text. A figure that was not measured is undefined or NaN, and shows as a dash.

const DASH = "–";

/** Three significant digits. */
export function figure(value) {
  return Number.isFinite(value) ? value.toLocaleString("en-US", { maximumSignificantDigits: 3 }) : DASH;
}

export const count = (value) => (Number.isFinite(value) ? Math.round(value).toLocaleString("en-US") : DASH);
export const ratio = (value) => (Number.isFinite(value) ? value.toFixed(2) : DASH);
export const geometricMean = (values) => Math.exp(values.reduce((sum, x) => sum + Math.log(x), 0) / values.length);

export function byteCount(bytes) {
  const power = Math.min(2, Math.floor(Math.log2(bytes) / 10));
  return `${bytes / 1024 ** power} ${["B", "KiB", "MiB"][power]}`;
}

/** A Markdown table that also lines up in a terminal. The first column is text. */
export function table(columns, rows) {
  const widths = columns.map((name, c) => Math.max(3, name.length, ...rows.map((row) => (row[c] ?? "").length)));
  const pad = (c, cell = "") => (c === 0 ? cell.padEnd(widths[c]) : cell.padStart(widths[c]));
  const line = (cells) => `| ${columns.map((_, c) => pad(c, cells[c])).join(" | ")} |`;
  const rule = widths.map((width, c) => "-".repeat(width - 1) + (c === 0 ? "-" : ":"));
  return [columns, rule, ...rows].map(line).join("\n");
}
