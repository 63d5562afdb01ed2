// Clang vectorises a loop that walks across an array's rows, though Wasm must then find each lane's address and load it
// alone. The scalar loop is faster, so such loops are found here.
#include "plugin.h"

namespace coarray {

/** A shorter step is that of a small record or a complex number, which clang does well with. */
static const int LONG_STEP_BYTES = 64;

static bool has_long_step(gimple *statement) {
  if (!gimple_assign_single_p(statement) || gimple_clobber_p(statement) || !gimple_vuse(statement)) return false;
  tree reference = gimple_store_p(statement) ? gimple_assign_lhs(statement) : gimple_assign_rhs1(statement);
  innermost_loop_behavior walk;
  if (!dr_analyze_innermost(&walk, reference, gimple_bb(statement)->loop_father, statement)) return false;
  return TREE_CODE(walk.step) != INTEGER_CST || abs_hwi(int_cst_value(walk.step)) >= LONG_STEP_BYTES;
}

std::set<basic_block> find_strided_loops(function *body) {
  std::set<basic_block> headers;
  if (!optimize) return headers;
  loop_optimizer_init(LOOPS_NORMAL);
  scev_initialize();
  basic_block block;
  FOR_EACH_BB_FN(block, body) {
    if (loop_depth(block->loop_father) == 0 || block->loop_father->inner) continue;
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
      if (has_long_step(gsi_stmt(at))) headers.insert(block->loop_father->header);
    }
  }
  scev_finalize();
  loop_optimizer_finalize();
  return headers;
}

}  // namespace coarray
