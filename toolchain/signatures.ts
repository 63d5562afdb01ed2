// The types of the functions in a module or an object file.

import { ImportKind, readerOf, SectionId, type ModuleSection } from "../host/base/wasm-binary.js";

export interface FunctionType {
  readonly parameters: number[];
  readonly results: number[];
}

export interface Signatures {
  /** The names of the imported functions, whose indices come first. */
  readonly imports: string[];
  /** By the index of a function: the index of its type, and that type. */
  readonly typeIndices: number[];
  readonly functions: FunctionType[];
}

export function signaturesOf(sections: readonly ModuleSection[]): Signatures {
  const [typeList, importList, indexList] = [SectionId.Type, SectionId.Import, SectionId.Function].map((id) =>
    readerOf(sections, id),
  );
  const values = (): number[] => typeList.list(() => typeList.type());
  const types = typeList.list((): FunctionType => (typeList.byte(), { parameters: values(), results: values() }));
  const imported = importList.list(() => {
    const [, name, kind] = [importList.sized(), importList.name(), importList.byte()];
    if (kind === ImportKind.Table) importList.type();
    // A type or flags. Limits follow with a maximum if the flags say so, and a global or a tag has one field more.
    const first = importList.number();
    if (kind !== ImportKind.Function) importList.number();
    if ((kind === ImportKind.Table || kind === ImportKind.Memory) && first & 1) importList.number();
    return kind === ImportKind.Function ? [{ name, type: first }] : [];
  });
  const typeIndices = [...imported.flat().map(({ type }) => type), ...indexList.list(() => indexList.number())];
  return { imports: imported.flat().map(({ name }) => name), typeIndices, functions: typeIndices.map((k) => types[k]) };
}
