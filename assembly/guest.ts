// The imports of the ABI that a compiled program calls with no JavaScript between.

export * from "./guest-access";
export { slotFor } from "./guest-plans";
export * from "./guest-sync";
