// An internal procedure that is passed as an argument must carry its host's frame. GCC writes code on the stack for
// that, which Wasm cannot. So each such procedure gets a thunk, with room for one frame. While the thunk is taken, by
// an outer call of a recursive host, the procedure is passed as a closure: see `procedure_at` in closure.h.
#include "plugin.h"

namespace coarray {

static std::set<string> thunked;

string make_trampoline(gcall *statement) {
  tree procedure = TREE_OPERAND(gimple_call_arg(statement, 1), 0);
  string name = c_name(procedure), slot = "slot_" + name, saved = "owner_" + name;
  thunked.insert(name);
  declare_local(saved, "struct trampoline *" + saved + " = " + slot);
  on_return(slot + " = " + saved + ";");
  Strings arguments = {value(gimple_call_arg(statement, 0)), address(procedure), value(gimple_call_arg(statement, 2)),
                       "&" + slot, "(ptr)thunk_" + name};
  return "init_trampoline(" + join(arguments) + ");";
}

string print_thunks() {
  string text;
  for (const string &name : thunked) {
    const Signature &signature = known_signature(name);
    Strings arguments;
    for (size_t k = 0; k < signature.parameters.size(); k++) arguments.push_back("a" + to_string(k));
    text += "static struct trampoline *slot_" + name + ";\n";
    text += "__attribute__((nodebug)) static " + signature.declare("thunk_" + name, arguments);
    text += " { static_chain = slot_" + name + "->frame; return " + name + "(" + join(arguments) + "); }\n";
  }
  return text;
}

}  // namespace coarray
