// Users' tsconfig files name this path.
export * from "../../../guest/assemblyscript/coarray/index";
