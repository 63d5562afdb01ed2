// Random nested derived types, and the module that fills and digests objects of them.

const LEAVES = { integer: "integer", real: "real(8)", string: "character(:)" };

/** Each type may hold the earlier ones. A component has a `leaf` or a `type`, a `rank`, and may be `allocatable`. */
export function randomTypes(dice, count) {
  const types = [];
  for (let k = 1; k <= count; k++) {
    const components = Array.from({ length: dice.between(2, 4) }, (_, position) => {
      const type = position === 0 ? types.at(-1) : dice.chance(0.3) ? dice.pick(types) : undefined;
      const leaf = type ? undefined : dice.pick(Object.keys(LEAVES));
      const rank = leaf === "string" ? 0 : dice.below(leaf ? 3 : 2);
      const allocatable = leaf === "string" || (k === 1 && position === 0) || dice.chance(0.65);
      return { name: `c${position}`, type, leaf, rank, allocatable };
    });
    types.push({ name: `t${k}`, components });
  }
  return types;
}

const list = (rank, item) => (rank === 0 ? "" : `(${Array.from({ length: rank }, (_, k) => item(k)).join(", ")})`);

function declare({ name, type, leaf, rank, allocatable }) {
  const base = type ? `type(${type.name})` : LEAVES[leaf];
  if (allocatable) return `${base}, allocatable :: ${name}${list(rank, () => ":")}`;
  return `${base} :: ${name}${list(rank, (k) => `${-k}:1`)}${leaf ? " = 0" : ""}`;
}

function fill({ name, type, leaf, rank, allocatable }) {
  const x = `x%${name}`;
  if (leaf === "string") {
    return ["i = roll(seed, 26); j = roll(seed, 5)", `if (j > 0) ${x} = repeat(achar(65 + i), j - 1)`];
  }
  const whole = rank === 0 ? x : `${x}${list(rank, (k) => "ij"[k])}`;
  let body = [type ? `call fill(${whole}, seed)` : `${whole} = roll(seed, 1000)`];
  for (let k = 0; k < rank; k++) {
    body = [`do ${"ij"[k]} = lbound(${x}, ${k + 1}), ubound(${x}, ${k + 1})`, ...body, "end do"];
  }
  if (!allocatable) return body;
  const bounds = list(rank, (k) => (k === 0 ? "i:i + j - 1" : "0:1"));
  return [
    "if (roll(seed, 5) > 0) then",
    "i = roll(seed, 4) - 1; j = roll(seed, 4)",
    `allocate (${x}${bounds})`,
    ...body,
    "end if",
  ];
}

/** What an expression of any of the types adds to the digest `h`. */
export function digestOf({ type, leaf, rank }, x) {
  if (leaf === "string") return `spelling(${x})`;
  const elements = type ? `digest(${x})` : `int(${x})`;
  if (rank === 0) return elements;
  return `ordered([${elements}]) + 3 * sum(lbound(${x})) + 5 * sum(ubound(${x})) + size(${x})`;
}

function digest(component) {
  const x = `x%${component.name}`;
  const mix = `h = mix(h, ${digestOf(component, x)})`;
  return component.allocatable ? ["h = mix(h, 1)", `if (allocated(${x})) ${mix}`] : [mix];
}

export function moduleOf(types) {
  const generic = (name) =>
    `interface ${name}\nmodule procedure ${types.map((type) => `${name}_${type.name}`).join(", ")}\nend interface`;
  const procedures = ({ name, components }) => `
subroutine fill_${name}(x, seed)
type(${name}), intent(out) :: x
integer, intent(inout) :: seed
integer :: i, j
${components.flatMap(fill).join("\n")}
end subroutine

subroutine clear_${name}(x)
type(${name}), intent(out) :: x
end subroutine

elemental integer function digest_${name}(x) result(h)
type(${name}), intent(in) :: x
h = 1
${components.flatMap(digest).join("\n")}
end function`;
  return `module random_types
implicit none
${types.map(({ name, components }) => `type ${name}\n${components.map(declare).join("\n")}\nend type`).join("\n")}
${["fill", "clear", "digest"].map(generic).join("\n")}
contains
integer function roll(seed, sides)
integer, intent(inout) :: seed
integer, intent(in) :: sides
seed = modulo(seed * 1103 + 12345, 1000003)
roll = modulo(seed / 7, sides)
end function

pure integer function mix(h, value)
integer, intent(in) :: h, value
mix = modulo(31 * h + value, 1000003)
end function

pure integer function ordered(values) result(h)
integer, intent(in) :: values(:)
integer :: k
h = 0
do k = 1, size(values)
h = mix(h, values(k))
end do
end function

pure integer function spelling(text)
character(*), intent(in) :: text
integer :: k
spelling = ordered([len(text), (iachar(text(k:k)), k = 1, len(text))])
end function
${types.map(procedures).join("\n")}
end module
`;
}
