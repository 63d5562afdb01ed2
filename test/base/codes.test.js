import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { OP_NAMES, TYPE_NAMES } from "../../host/base/elements.ts";
import { filesWithCodes, readCodes } from "../../scripts/write-codes.js";

test("the header and the SDK have the table's codes: run scripts/write-codes.js", () => {
  for (const [file, text] of filesWithCodes()) expect(readFileSync(file, "utf8")).toBe(text);
  expect(filesWithCodes()[0][1]).toContain("COARRAY_ATOMIC_COMPARE_EXCHANGE\n};\n// The end of the codes.");
});

test("programs spell types and operators as the table does", () => {
  const { TypeCode, OpCode } = readCodes();
  expect(TypeCode.map((name) => name.toLowerCase())).toEqual(TYPE_NAMES);
  expect(OpCode.map((name) => name.toLowerCase())).toEqual(["replace", ...OP_NAMES, "keep"]);
});
