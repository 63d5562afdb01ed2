// The name by which the user of a job can change the size of its heaps: a flag, an option or a variable.

export const HEAP_FLAG = "--heap";
export const HEAP_VARIABLE = "COARRAY_HEAP";

let setting = HEAP_FLAG;

/** For the job of this thread's image. */
export function setHeapSetting(name = HEAP_FLAG): void {
  setting = name;
}

/** The advice with which a shortage ends. */
export function raiseHeap(): string {
  return `raise ${setting}`;
}

/** The layers below know only the flag, and name it when they cannot reserve a job's memory. */
export function withHeapSetting(message: string, name = HEAP_FLAG): string {
  return message.replaceAll(HEAP_FLAG, name);
}
