// A function: its variables, its blocks and their statements, with the lines that they came from.
#include "plugin.h"

namespace coarray {

/** The function that is being printed. */
static struct Current {
  std::map<string, string> locals;
  std::set<string> epilogue;
  bool returns_value;
  string line_directive;
} current;

void declare_local(const string &name, const string &declaration) { current.locals.emplace(name, declaration); }

void on_return(const string &statement) { current.epilogue.insert(statement); }

string local_variable(tree declaration) {
  string name = "v" + to_string(DECL_UID(declaration));
  string alignment = " __attribute__((aligned(" + to_string(DECL_ALIGN_UNIT(declaration)) + ")))";
  declare_local(name, c_type(TREE_TYPE(declaration)) + " " + name + alignment);
  return name;
}

/** All the C of one Fortran line goes on one line, and errors from now on name it. */
static string move_to(location_t location) {
  if (LOCATION_LINE(location) <= 0) return " ";
  input_location = location;
  string directive = line_directive(location);
  if (directive == current.line_directive) return " ";
  return current.line_directive = directive;
}

/** The phi nodes of the target take their values all at once. */
static string jump(edge path) {
  string reads, writes;
  for (gphi_iterator at = gsi_start_phis(path->dest); !gsi_end_p(at); gsi_next(&at)) {
    tree result = gimple_phi_result(at.phi());
    if (virtual_operand_p(result)) continue;
    string name = value(result);
    reads += c_type(TREE_TYPE(result)) + " next_" + name + " = " + value(PHI_ARG_DEF_FROM_EDGE(at.phi(), path)) + "; ";
    writes += name + " = next_" + name + "; ";
  }
  return "{ " + reads + writes + "goto block" + to_string(path->dest->index) + "; }";
}

static string copy_aggregate(tree target, tree source) {
  string bytes = to_string(size_of(TREE_TYPE(target)));
  if (TREE_CODE(source) == WITH_SIZE_EXPR) {
    bytes = value(TREE_OPERAND(source, 1));
    source = TREE_OPERAND(source, 0);
  } else if (size_of(TREE_TYPE(target)) < 0) {
    bytes = to_string(size_of(TREE_TYPE(source)));
  }
  string clear = "__builtin_memset(" + address(target) + ", 0, " + bytes + ");";
  if (TREE_CODE(source) == CONSTRUCTOR) return clear;
  bool padded = TREE_CODE(source) == STRING_CST && TREE_STRING_LENGTH(source) < size_of(TREE_TYPE(target));
  if (padded) bytes = to_string(TREE_STRING_LENGTH(source));
  return (padded ? clear : "") + "__builtin_memmove(" + address(target) + ", " + address(source) + ", " + bytes + ");";
}

static string assignment(gassign *statement) {
  if (gimple_clobber_p(statement)) return "";
  tree target = gimple_assign_lhs(statement), first = gimple_assign_rhs1(statement);
  if (AGGREGATE_TYPE_P(TREE_TYPE(target))) return copy_aggregate(target, first);
  string result = gimple_assign_single_p(statement)
                      ? value(first)
                      : operation(gimple_assign_rhs_code(statement), TREE_TYPE(target), first,
                                  gimple_assign_rhs2(statement), gimple_assign_rhs3(statement));
  return value(target) + " = " + result + ";";
}

static string branch(gcond *statement) {
  edge taken, otherwise;
  extract_true_false_edges_from_block(gimple_bb(statement), &taken, &otherwise);
  string condition =
      operation(gimple_cond_code(statement), boolean_type_node, gimple_cond_lhs(statement), gimple_cond_rhs(statement));
  return "if " + condition + " " + jump(taken) + " else " + jump(otherwise);
}

static string selection(gswitch *statement) {
  tree index = gimple_switch_index(statement);
  auto bound = [&](tree limit) { return value(fold_convert(TREE_TYPE(index), limit)); };
  string text = "switch (" + value(index) + ") { default: " + jump(gimple_switch_default_edge(cfun, statement));
  for (unsigned k = 1; k < gimple_switch_num_labels(statement); k++) {
    tree label = gimple_switch_label(statement, k);
    text += " case " + bound(CASE_LOW(label)) + (CASE_HIGH(label) ? " ... " + bound(CASE_HIGH(label)) : "");
    text += ": " + jump(gimple_switch_edge(cfun, statement, k));
  }
  return text + " }";
}

/** The assigned GO TO. */
static string indirect_jump(ggoto *statement) {
  string text;
  for (edge path : gimple_bb(statement)->succs) {
    for (gimple_stmt_iterator at = gsi_start_bb(path->dest); !gsi_end_p(at); gsi_next(&at)) {
      glabel *label = dyn_cast<glabel *>(gsi_stmt(at));
      if (!label) break;
      text += "if (" + value(gimple_goto_dest(statement)) + " == " + address(gimple_label_label(label)) + ") ";
      text += jump(path);
    }
  }
  return text;
}

static string leave(greturn *statement) {
  tree given = gimple_return_retval(statement);
  if (!current.returns_value) return "goto leave;";
  return (given ? "result = " + value(given) + "; " : "") + "goto leave;";
}

static string print_statement(gimple *statement) {
  switch (gimple_code(statement)) {
    case GIMPLE_ASSIGN: return assignment(as_a<gassign *>(statement));
    case GIMPLE_CALL: return call(as_a<gcall *>(statement));
    case GIMPLE_COND: return branch(as_a<gcond *>(statement));
    case GIMPLE_SWITCH: return selection(as_a<gswitch *>(statement));
    case GIMPLE_GOTO: return indirect_jump(as_a<ggoto *>(statement));
    case GIMPLE_RETURN: return leave(as_a<greturn *>(statement));
    // Fortran's only assembly is the compiler barrier around an image control statement.
    case GIMPLE_ASM: return "COMPILER_BARRIER();";
    case GIMPLE_LABEL:
    case GIMPLE_NOP:
    case GIMPLE_DEBUG:
    case GIMPLE_PREDICT: return "";
    default: return refuse(string("the statement ") + gimple_code_name[gimple_code(statement)]);
  }
}

static string print_blocks(function *body) {
  std::set<basic_block> strided = find_strided_loops(body);
  string text = jump(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(body)));
  basic_block block;
  FOR_EACH_BB_FN(block, body) {
    text += " block" + to_string(block->index) + ":;";
    if (strided.count(block)) text += " KEEP_LOOP_SCALAR();";
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
      if (is_gimple_debug(gsi_stmt(at)) || gimple_clobber_p(gsi_stmt(at))) continue;
      text += move_to(gimple_location(gsi_stmt(at)));
      text += print_statement(gsi_stmt(at));
    }
    edge next = find_fallthru_edge(block->succs);
    text += next ? jump(next) : "__builtin_trap();";
  }
  return text;
}

string print_function(function *body) {
  tree declaration = body->decl;
  current = {};
  string text = move_to(DECL_SOURCE_LOCATION(declaration));

  Signature signature{c_type(TREE_TYPE(DECL_RESULT(declaration)))};
  Strings parameters;
  for (tree parameter = DECL_ARGUMENTS(declaration); parameter; parameter = DECL_CHAIN(parameter)) {
    signature.parameters.push_back(c_type(TREE_TYPE(parameter)));
    parameters.push_back(local_variable(parameter));
  }
  signature = declare_function(declaration, signature, Evidence::definition);
  while (parameters.size() < signature.parameters.size()) parameters.push_back("unused" + to_string(parameters.size()));
  current.returns_value = signature.result != "void";
  if (current.returns_value) declare_local("result", signature.result + " result = {}");

  string statements = body->static_chain_decl ? local_variable(body->static_chain_decl) + " = static_chain; " : "";
  statements += print_blocks(body) + " leave: ";
  for (const string &statement : current.epilogue) statements += statement + " ";
  statements += current.returns_value ? "return result;" : "return;";

  // The name of a local buffer ends with its frame. Inlined, it would pass to the next variable that gets its room.
  if (statements.find(PLUGIN_PREFIX + NAMING_PREFIX) != string::npos) text += "__attribute__((noinline)) ";
  if (DECL_STATIC_CONSTRUCTOR(declaration)) text += "__attribute__((constructor)) ";
  text += signature.declare(c_name(declaration), parameters) + " { ";
  for (const string &parameter : parameters) current.locals.erase(parameter);
  for (auto &local : current.locals) text += local.second + "; ";
  return text + statements + " }\n";
}

}  // namespace coarray
