// Tells the coarray library what each coarray is called, for a page to draw it and the race checker to name it.
#include "plugin.h"

namespace coarray {

static tree text(const string &bytes) { return build_string_literal(bytes.size() + 1, bytes.c_str()); }

static gcall *naming(tree token, const string &name, tree type, tree fixed_bounds) {
  tree corank = build_int_cst(integer_type_node, GFC_TYPE_ARRAY_CORANK(type));
  return gimple_build_call(library_function("name"), 4, token, text(name), corank, fixed_bounds);
}

static string word(long value) {
  int32_t low = value;
  return string(reinterpret_cast<const char *>(&low), sizeof low);
}

/** The bytes of the descriptor that a coarray of this fixed type would have, without its data and strides. */
static string describe(tree type) {
  int rank = GFC_TYPE_ARRAY_RANK(type);
  tree element = rank == 0 ? TREE_TYPE(type) : TREE_TYPE(TREE_TYPE(type));
  int kind = INTEGRAL_TYPE_P(element) ? BT_INTEGER : SCALAR_FLOAT_TYPE_P(element) ? BT_REAL : BT_UNKNOWN;
  string bytes = word(0) + word(0) + word(int_size_in_bytes(element)) + word(0) + word(rank | kind << 8) + word(0);
  auto bound = [](tree given) { return word(given && tree_fits_shwi_p(given) ? tree_to_shwi(given) : 0); };
  for (int axis = 0; axis < rank + GFC_TYPE_ARRAY_CORANK(type); axis++) {
    bytes += word(0) + bound(GFC_TYPE_ARRAY_LBOUND(type, axis)) + bound(GFC_TYPE_ARRAY_UBOUND(type, axis));
  }
  return bytes;
}

gcall *name_static_coarray(tree variable) {
  tree type = TREE_TYPE(variable);
  if (!VAR_P(variable) || !TREE_STATIC(variable) || !POINTER_TYPE_P(type) || !GFC_ARRAY_TYPE_P(type)) return nullptr;
  tree token = TYPE_LANG_SPECIFIC(type) ? GFC_TYPE_ARRAY_CAF_TOKEN(type) : NULL_TREE;
  return token ? naming(build_fold_addr_expr(token), name_of(variable), type, text(describe(type))) : nullptr;
}

gcall *name_allocatable_coarray(tree token, tree descriptor) {
  tree type = TREE_TYPE(descriptor), named = descriptor;
  if (!GFC_DESCRIPTOR_TYPE_P(type) || GFC_TYPE_ARRAY_CORANK(type) == 0) return nullptr;
  if (TREE_CODE(named) == MEM_REF) named = TREE_OPERAND(named, 0);
  if (TREE_CODE(named) == COMPONENT_REF) named = TREE_OPERAND(named, 1);
  return DECL_P(named) && DECL_NAME(named) ? naming(unshare_expr(token), name_of(named), type, null_pointer_node)
                                           : nullptr;
}

}  // namespace coarray
