// The runtime numbers images from 0, and Fortran from 1. Every message gets an image's number from here.

let first = 0;

/** Sets the number that this thread's messages give to the first image. */
export function countImagesFrom(number: number): void {
  first = number;
}

/** An image's number, in the program's language. */
export function imageNumber(image: number): number {
  return image + first;
}

/** As in "image 3". */
export function imageName(image: number): string {
  return `image ${imageNumber(image)}`;
}
