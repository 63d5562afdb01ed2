// An image's three buffers for collectives, which all its teams share. It lends two in turn, and keeps the third.

import { stagingBytes } from "../../transport/shm/process-memory.js";
import { self, SYSTEM } from "../rma/image.js";

interface Lender {
  reclaim(step: number): void;
}

const loans = [0, 1].map(() => ({ lender: null as Lender | null, step: 0 }));
let turn = 0;
let start = 0;

/** The address of a buffer that nobody uses any longer. `lender` knows when the others have released it again. */
export function takeStaging(lender: Lender | null, step: number): number {
  const loan = loans[(turn ^= 1)];
  loan.lender?.reclaim(loan.step);
  loan.lender = lender;
  loan.step = step;
  return workspace() + (1 + turn) * stagingBytes(self.images);
}

/** The address of the buffer that is never lent. */
export function workspace(): number {
  return (start ||= self.heap.table.address(SYSTEM.slot) + self.system.staging);
}
