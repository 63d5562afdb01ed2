// One item at a time on image 1: a whole record, and one of its fields. Its arguments are BUDGET_MS ROW...
import { datatype, flush } from "coarray";
import { measure, names, type Row, world } from "./timing.ts";

const LENGTH = 1024;
const cloud = world.allocate(datatype.struct({ id: "i32", mass: "f64", at: datatype.contiguous(3, "f64") }), LENGTH);
const records = cloud.on(1);
const masses = records.field("mass");
let read = 0;

/** Image 0 counts the records whose mass is 1. */
const reading = (run: Row["run"]): Row => ({ run, verify: (total) => world.image !== 0 || read === total });
const writing = (run: Row["run"]): Row => ({ run, verify: () => world.image !== 1 || cloud.at(1).mass === 1.5 });

const ROWS: Record<string, Row> = {
  fieldAt: reading((count) => {
    let sum = 0;
    for (let k = 0; k < count; k++) sum += masses.at(k % LENGTH);
    read += sum;
  }),
  recordAt: reading((count) => {
    let sum = 0;
    for (let k = 0; k < count; k++) {
      const { id, mass, at } = records.at(k % LENGTH);
      sum += id + mass + at[0] + at[1] + at[2];
    }
    read += sum;
  }),
  fieldSet: writing((count) => {
    for (let k = 0; k < count; k++) masses.set(k % LENGTH, (k % LENGTH) + 0.5);
    flush();
  }),
  recordSet: writing((count) => {
    for (let k = 0; k < count; k++) records.set(k % LENGTH, { id: k, mass: (k % LENGTH) + 0.5, at: [0.5, k, 2] });
    flush();
  }),
};

for (const name of names) {
  read = 0;
  cloud.put({ id: 0, mass: 1, at: [0, 0, 0] });
  measure(name, ROWS[name]);
}
