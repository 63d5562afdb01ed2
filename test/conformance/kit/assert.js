// Assertions that report and go on, so that the images of a failing case stay in step.

let report = (message) => {
  throw new Error(message);
};

export function onFailure(handler) {
  report = handler;
}

export function fail(message) {
  const caller = new Error().stack
    .split("\n")
    .slice(1)
    .find((line) => !line.includes("assert.js"));
  report(`${message}\n${caller ?? ""}`);
  return false;
}

const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);

export function show(value) {
  if (isList(value)) {
    const items = Array.from(value.slice(0, 24), show);
    return `[${items.join(", ")}${value.length > 24 ? `, ... ${value.length} in all` : ""}]`;
  }
  if (value instanceof Map || value instanceof Set) return `${value.constructor.name} ${show([...value])}`;
  if (value instanceof Date || value instanceof Error) return String(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "string") return JSON.stringify(value.slice(0, 200));
  if (value === null || typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
  return `{ ${Object.entries(value)
    .map(([key, item]) => `${key}: ${show(item)}`)
    .join(", ")} }`;
}

/** Most of the suite's time would go to comparing large arrays element by element. */
function sameBits(a, b) {
  if (a.byteLength !== b.byteLength) return false;
  const Unit = (a.byteLength | a.byteOffset | b.byteOffset) % 4 === 0 ? Int32Array : Uint8Array;
  const [x, y] = [a, b].map((view) => new Unit(view.buffer, view.byteOffset, view.byteLength / Unit.BYTES_PER_ELEMENT));
  for (let i = 0; i < x.length; i++) if (x[i] !== y[i]) return false;
  return true;
}

/** Where two values first differ, or null. A plain array in `expected` matches a typed array too. */
function difference(actual, expected) {
  if (Object.is(actual, expected)) return null;
  const differs = () => `: got ${show(actual)}, expected ${show(expected)}`;
  if (typeof actual !== "object" || typeof expected !== "object" || !actual || !expected) return differs();
  if (actual.constructor !== expected.constructor && !(Array.isArray(expected) && isList(actual))) {
    return `: got ${actual.constructor?.name} ${show(actual)}, expected ${expected.constructor?.name}`;
  }
  if (expected instanceof Date) return difference(actual.getTime(), expected.getTime());
  if (expected instanceof Map || expected instanceof Set) return difference([...actual], [...expected]);
  if (ArrayBuffer.isView(expected) && expected.length > 100 && sameBits(actual, expected)) return null;
  if (isList(expected)) {
    if (actual.length !== expected.length) return differs();
    for (let i = 0; i < expected.length; i++) {
      const inner = difference(actual[i], expected[i]);
      if (inner) return `[${i}]${inner}${typeof expected[i] === "object" ? "" : `, in ${show(actual)}`}`;
    }
    return null;
  }
  if (Object.keys(actual).sort().join() !== Object.keys(expected).sort().join()) return differs();
  for (const key of Object.keys(expected)) {
    const inner = difference(actual[key], expected[key]);
    if (inner) return `.${key}${inner}`;
  }
  return null;
}

export function ok(condition, what = "expected a true value") {
  return Boolean(condition) || fail(what);
}

/** Deep equality, by `Object.is`: NaN equals NaN, and -0 is not 0. */
export function equal(actual, expected, what = "value") {
  const found = difference(actual, expected);
  return found === null || fail(what + found);
}

/** Calls `body`, which must throw a CoarrayError with this code (or one of these codes), and returns the error. */
export function throws(code, body, pattern) {
  const codes = [code].flat();
  const source = () => String(body).replace(/\s+/g, " ").slice(0, 120);
  try {
    body();
  } catch (error) {
    if (error?.name !== "CoarrayError" || !codes.includes(error.code)) {
      fail(`${source()}: expected ${codes.join(" or ")}, got ${error?.stack ?? error}`);
    } else if (pattern && !pattern.test(error.message)) {
      fail(`${source()}: the message ${JSON.stringify(error.message)} does not match ${pattern}`);
    }
    return error;
  }
  fail(`${source()}: expected ${codes.join(" or ")}, but nothing was thrown`);
  return { message: "" };
}
