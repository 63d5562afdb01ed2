// Static variables and constants. Each becomes a packed struct of runs of bytes, and of the pointers between them.
#include "plugin.h"

namespace coarray {

static const long POINTER_BYTES = 4;

static string data_declarations, data_definitions;

/** An initial value. Whatever lies beyond `bytes` is zero. */
struct Contents {
  long size;
  string bytes;
  std::map<long, string> pointers;

  void write(long offset, const void *source, long count) {
    count = MIN(count, size - offset);
    if (count <= 0) return;
    if (offset + count > (long)bytes.size()) bytes.resize(offset + count);
    memcpy(&bytes[offset], source, count);
  }

  void fill(long offset, tree initial);
  void fill_array(long offset, tree constructor);
};

void Contents::fill_array(long offset, tree constructor) {
  tree domain = TYPE_DOMAIN(TREE_TYPE(constructor)), index, element;
  long lower = domain && TYPE_MIN_VALUE(domain) ? int_cst_value(TYPE_MIN_VALUE(domain)) : 0;
  long stride = size_of(TREE_TYPE(TREE_TYPE(constructor))), next = 0;
  unsigned k;
  FOR_EACH_CONSTRUCTOR_ELT(CONSTRUCTOR_ELTS(constructor), k, index, element) {
    bool range = index && TREE_CODE(index) == RANGE_EXPR;
    if (index) next = int_cst_value(range ? TREE_OPERAND(index, 0) : index) - lower;
    long last = range ? int_cst_value(TREE_OPERAND(index, 1)) - lower : next;
    for (; next <= last; next++) fill(offset + next * stride, element);
  }
}

void Contents::fill(long offset, tree initial) {
  if (!initial || initial == error_mark_node || initializer_zerop(initial)) return;
  STRIP_NOPS(initial);
  tree type = TREE_TYPE(initial), field, element;
  unsigned char encoded[32];
  unsigned k;
  if (TREE_CODE(initial) == CONSTRUCTOR && TREE_CODE(type) == ARRAY_TYPE) {
    fill_array(offset, initial);
  } else if (TREE_CODE(initial) == CONSTRUCTOR) {
    FOR_EACH_CONSTRUCTOR_ELT(CONSTRUCTOR_ELTS(initial), k, field, element) {
      fill(offset + int_byte_position(field), element);
    }
  } else if (TREE_CODE(initial) == STRING_CST) {
    long length = TREE_STRING_LENGTH(initial);
    write(offset, TREE_STRING_POINTER(initial), size_of(type) < 0 ? length : MIN(length, size_of(type)));
  } else if (TREE_CODE(initial) == VIEW_CONVERT_EXPR) {
    fill(offset, TREE_OPERAND(initial, 0));
  } else if (int length = CONSTANT_CLASS_P(initial) ? native_encode_expr(initial, encoded, sizeof encoded) : 0) {
    write(offset, encoded, length);
  } else if (size_of(type) == POINTER_BYTES) {
    pointers[offset] = "(ptr)" + value(initial);
  } else {
    refuse("this initial value");
  }
}

/** `qualifiers` go before the type, and `label` after the name. */
static void define_object(const string &name, const string &qualifiers, const string &label, long size, int alignment,
                          tree initial) {
  Contents contents{size};
  contents.fill(0, initial);
  string fields;
  Strings values;
  long at = 0;
  auto add_bytes = [&](long end) {
    fields += "char at" + to_string(at) + "[" + to_string(end - at) + "]; ";
    values.push_back(string_literal(at < (long)contents.bytes.size() ? contents.bytes.substr(at, end - at) : ""));
  };
  for (auto &pointer : contents.pointers) {
    if (pointer.first > at) add_bytes(pointer.first);
    fields += "ptr at" + to_string(pointer.first) + "; ";
    values.push_back(pointer.second);
    at = pointer.first + POINTER_BYTES;
  }
  if (at < size || at == 0) add_bytes(MAX(size, 1));
  bool zero = contents.bytes.empty() && contents.pointers.empty();
  string object = qualifiers + "struct " + name + " " + name;
  data_declarations += "struct __attribute__((packed)) " + name + " { " + fields + "};\n";
  data_declarations += object + label + " __attribute__((aligned(" + to_string(alignment) + ")));\n";
  data_definitions += object + " = {" + (zero ? "" : join(values)) + "};\n";
}

/** Wasm has no common symbols. The driver reads these lines from the linked module, and makes room for the largest. */
static void record_common_block(tree block, long size) {
  string line = link_name(block) + " " + to_string(size) + (DECL_COMMON(block) ? "\n" : " initialised\n");
  string assembly = ".section .custom_section.coarray.common,\"\",@\n.ascii " + string_literal(line);
  data_declarations += "__asm__(" + string_literal(assembly) + ");\n";
}

string global_variable(tree variable) {
  static std::set<string> declared;
  // One unit can both use a module's variable and define it, through two declarations.
  varpool_node *node = TREE_PUBLIC(variable) ? varpool_node::get_for_asmname(DECL_ASSEMBLER_NAME(variable)) : nullptr;
  for (symtab_node *twin = node; twin && DECL_EXTERNAL(variable); twin = twin->next_sharing_asm_name) {
    if (VAR_P(twin->decl)) variable = twin->decl;
  }
  string name = c_name(variable), label = " __asm__(" + string_literal(link_name(variable)) + ")";
  if (!declared.insert(name).second) return name;
  if (DECL_EXTERNAL(variable)) {
    data_declarations += "extern char " + name + "[]" + label + ";\n";
    return name;
  }
  long size = DECL_SIZE_UNIT(variable) ? tree_to_uhwi(DECL_SIZE_UNIT(variable)) : 0;
  bool weak = DECL_COMMON(variable) || DECL_WEAK(variable);
  string qualifiers = !TREE_PUBLIC(variable) ? "static " : weak ? "__attribute__((weak)) " : "";
  if (TREE_READONLY(variable) && !TREE_PUBLIC(variable)) qualifiers += "const ";
  bool is_block = TREE_PUBLIC(variable) && DECL_IGNORED_P(variable) && RECORD_OR_UNION_TYPE_P(TREE_TYPE(variable));
  if (is_block) record_common_block(variable, size);
  define_object(name, qualifiers, label, size, DECL_ALIGN_UNIT(variable), DECL_INITIAL(variable));
  return name;
}

string constant_object(tree constant) {
  static int count;
  string name = "constant" + to_string(count++);
  long size = size_of(TREE_TYPE(constant));
  // Some strings go to C without a terminator of their own.
  if (TREE_CODE(constant) == STRING_CST) size = MAX(size, TREE_STRING_LENGTH(constant)) + 1;
  define_object(name, "static const ", "", size, TYPE_ALIGN_UNIT(TREE_TYPE(constant)), constant);
  return name;
}

string print_data() { return data_declarations + data_definitions; }

}  // namespace coarray
