// GCC's types as those of prelude.h. An aggregate becomes a struct of bytes.
#include "plugin.h"

namespace coarray {

static std::map<string, string> aggregates;

/** -1 if it is known only at run time. */
long size_of(tree type) { return int_size_in_bytes(type); }

/** The one real, integer or pointer that fills `type`, or null. Wasm's C ABI passes such a struct as that scalar. */
tree scalar_within(tree type) {
  if (!AGGREGATE_TYPE_P(type)) return TREE_CODE(type) == COMPLEX_TYPE || VOID_TYPE_P(type) ? NULL_TREE : type;
  tree part = NULL_TREE;
  if (TREE_CODE(type) == ARRAY_TYPE) {
    part = TREE_TYPE(type);
  } else {
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field)) {
      if (TREE_CODE(field) != FIELD_DECL || size_of(TREE_TYPE(field)) == 0) continue;
      if (part) return NULL_TREE;
      part = TREE_TYPE(field);
    }
  }
  return part && size_of(part) == size_of(type) ? scalar_within(part) : NULL_TREE;
}

static string aggregate_type(tree type) {
  long bytes = MAX(size_of(type), 0);
  long alignment = bytes % TYPE_ALIGN_UNIT(type) ? 1 : TYPE_ALIGN_UNIT(type);
  tree scalar = scalar_within(type);
  string name = scalar ? "only_" + c_type(scalar) : "bytes" + to_string(bytes) + "_" + to_string(alignment);
  aggregates[name] = scalar ? c_type(scalar) + " value"
                            : "_Alignas(" + to_string(alignment) + ") char bytes[" + to_string(bytes) + "]";
  return name;
}

string c_type(tree type) {
  if (VOID_TYPE_P(type)) return "void";
  if (POINTER_TYPE_P(type)) return "ptr";
  if (AGGREGATE_TYPE_P(type)) return aggregate_type(type);
  if (TREE_CODE(type) == COMPLEX_TYPE) return "c" + c_type(TREE_TYPE(type));
  string bits = to_string(8 * size_of(type));
  if (INTEGRAL_TYPE_P(type)) return (TYPE_UNSIGNED(type) ? "u" : "i") + bits;
  if (SCALAR_FLOAT_TYPE_P(type)) return "f" + bits;
  return refuse(string("a value of ") + get_tree_code_name(TREE_CODE(type)));
}

string print_types() {
  string text;
  for (auto &type : aggregates) text += "typedef struct { " + type.second + "; } " + type.first + ";\n";
  return text;
}

}  // namespace coarray
