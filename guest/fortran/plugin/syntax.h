// gfortran's syntax tree, as it stands after resolution.
#pragma once

#include "plugin.h"

namespace coarray {

// designators.cc
gfc_array_ref *image_selector(gfc_expr *designator);
bool has_reference(gfc_expr *designator, ref_type type);
/** The coindexed object, if the expression is the fetching of one. */
gfc_expr *fetched_object(gfc_expr *expression);
gfc_intrinsic_sym *intrinsic_called(gfc_code *statement);
/** Whether gfortran reaches the object through a chain of references, and not by a descriptor. */
bool goes_by_chain(gfc_expr *coindexed);
/** Whether a descriptor of it would be wrong: that of `a(:)%b` starts at `a`, and that of `s(1:2)` has all of `s`. */
bool is_misdescribed(gfc_expr *designator);

// temporaries.cc
gfc_code *new_statement(gfc_exec_op operation, locus where);
void insert_after(gfc_code *statement, gfc_code *inserted);
gfc_expr *fetch(gfc_expr *coindexed);
/** Makes the call `block; copy = argument; call(copy); end block`, and with `copy_back` assigns it back at the end. */
void pass_copy(gfc_code *call, gfc_actual_arglist *argument, bool copy_back);
/** Copies the expression before the statement, and uses the copy there. */
void copy_beforehand(gfc_code *statement, gfc_expr *expression);
/** Gets a coindexed object before the statement, less any substring or complex part, and uses the copy there. */
void get_beforehand(gfc_code *statement, gfc_expr *fetching);

// bounds.cc
/** `x = a[2]%b` gives an allocatable `x` the bounds of `b`, and `x = a[2]%b(:)` does not. */
void keep_bounds(gfc_expr *target, gfc_expr *source);
/** Makes LBOUND or UBOUND an error at run time where gfortran's answer would be wrong. */
void check_bounds_enquiry(gfc_expr *expression);

// refusals.cc
[[noreturn]] void refuse_at(gfc_expr *expression, const char *what, const char *advice);
void check_coindexed(gfc_expr *coindexed, bool in_expression);
void check_chain(gfc_expr *coindexed);
void check_statement(gfc_code *statement);

}  // namespace coarray
