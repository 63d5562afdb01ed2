// The runtime numbers images from 0, Fortran from 1, and MPI calls them ranks. Every message names an image from here.

/** How a program's language speaks of images. */
export interface Naming {
  readonly noun: "image" | "rank";
  /** The number of the first one. */
  readonly first: number;
}

export const FROM_ZERO: Naming = { noun: "image", first: 0 };

/** That of this thread's image. A thread that follows several jobs passes each one's own. */
export let naming = FROM_ZERO;

export function setNaming(given: Naming): void {
  naming = given;
}

/** An image's number, in the program's language. */
export function imageNumber(image: number): number {
  return image + naming.first;
}

/** As in "image 3". */
export function imageName(image: number, { noun, first } = naming): string {
  return `${noun} ${image + first}`;
}
