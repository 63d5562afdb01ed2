// What the page keeps in the browser. Each key has the version of its format.

/** What the browser would not take, as when storage is full or switched off. It lasts until the page closes. */
const unsaved = new Map<string, string | null>();

function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** Undefined if there is none, or it is damaged. */
export function loadJson<Stored>(key: string): Stored | undefined {
  try {
    return JSON.parse(load(key) ?? "") ?? undefined;
  } catch {
    return undefined;
  }
}

export function load(key: string): string | null {
  return unsaved.has(key) ? unsaved.get(key)! : (withStorage((storage) => storage.getItem(key)) ?? null);
}

/** Null removes it. */
export function store(key: string, text: string | null): void {
  unsaved.set(key, text);
  withStorage((storage) => {
    if (text === null) storage.removeItem(key);
    else storage.setItem(key, text);
    unsaved.delete(key);
  });
}

export function keysFrom(prefix: string): string[] {
  const all = new Set([...(withStorage(Object.keys) ?? []), ...unsaved.keys()]);
  return [...all].filter((key) => key.startsWith(prefix) && load(key) !== null);
}

export function hasUnsaved(prefix: string): boolean {
  return [...unsaved].some(([key, text]) => key.startsWith(prefix) && text !== null);
}
