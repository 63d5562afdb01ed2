/** What an image says in a step, beside its payload. Every image learns which flags any has set. */
export const enum Flag {
  /** Its operand is exposed, so the collective must end with a barrier. */
  Exposed = 1,
  /** It needs a further step. */
  Again = 2,
  /** Its payload holds a copy of its data. */
  Copied = 4,
  /** It lends memory outside its record, which the others must release. */
  Lent = 8,
  /** Its record holds the address of its payload. */
  Indirect = 16,
  /** Two signatures differ. */
  Mismatch = 32,
}
