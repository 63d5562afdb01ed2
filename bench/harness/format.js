// Numbers and tables as text. A figure that was not measured is undefined or NaN, and shows as a dash.

const DASH = "–";

/** Three significant digits. */
export function figure(value) {
  return Number.isFinite(value) ? value.toLocaleString("en-US", { maximumSignificantDigits: 3 }) : DASH;
}

export const count = (value) => (Number.isFinite(value) ? Math.round(value).toLocaleString("en-US") : DASH);
export const ratio = (value) => (Number.isFinite(value) ? value.toFixed(2) : DASH);
export const geometricMean = (values) => Math.exp(values.reduce((sum, x) => sum + Math.log(x), 0) / values.length);

/** Limits go from the loosest to the tightest. */
export function verdict(value, limits = []) {
  const outcome = (limit) => (!Number.isFinite(value) ? "" : value <= limit ? " met" : " MISSED");
  return limits.map((limit) => `≤ ${figure(limit)}${outcome(limit)}`).join(", ");
}

/** A Markdown table that also lines up in a terminal. The first column and those named "target" are text. */
export function table(columns, rows) {
  const widths = columns.map((name, c) => Math.max(3, name.length, ...rows.map((row) => (row[c] ?? "").length)));
  const isText = (c) => c === 0 || columns[c] === "target";
  const pad = (c, cell = "") => (isText(c) ? cell.padEnd(widths[c]) : cell.padStart(widths[c]));
  const line = (cells) => `| ${columns.map((_, c) => pad(c, cells[c])).join(" | ")} |`;
  const rule = widths.map((width, c) => "-".repeat(width - 1) + (isText(c) ? "-" : ":"));
  return [columns, rule, ...rows].map(line).join("\n");
}
