// gfortran's syntax tree, as it stands after resolution. By then an assignment with a coindexed side is a call of the
// intrinsic CAF_SEND, and any other coindexed object is the argument of the intrinsic CAF_GET.
#pragma once

#include "plugin.h"

namespace coarray {

/** The link that holds a statement, so that others can be put before it. */
using Place = gfc_code **;

// designators.cc
/** The reference that subscripts the coarray within the designator, with or without cosubscripts; or null. */
gfc_ref *coarray_reference(gfc_expr *designator);
gfc_array_ref *image_selector(gfc_expr *designator);
gfc_ref *last_reference(gfc_expr *designator);
/** Whether it is the step from a polymorphic variable to its data, which a designator may have or leave out. */
bool is_class_data(gfc_ref *reference);
/** The coindexed object, if the expression is the fetching of one. */
gfc_expr *fetched_object(gfc_expr *expression);
gfc_isym_id intrinsic_of(gfc_expr *expression);
/** The reference that gives the designator its rank; or null. */
gfc_ref *section_of(gfc_expr *designator);
/** Whether it takes a component, a substring or a complex part of each element of an array. */
bool has_part_of_section(gfc_expr *designator);
/** A copy of the designator as far as the whole array or scalar that `subscripts` applies to, on this image. */
gfc_expr *whole_before(gfc_expr *designator, gfc_ref *subscripts);
/** Whether gfortran's own get and put are right for it: it is one number, at a fixed place in its coarray. */
bool is_plain(gfc_expr *coindexed);
bool is_number(const gfc_typespec &type);
/** Whether assignment to the variable may allocate it. */
bool is_reallocatable(gfc_expr *variable);

// building.cc
struct Argument {
  gfc_expr *expression;
  enum { BY_VALUE, READ, WRITTEN, AS_POINTER, AS_ALLOCATABLE } passing = BY_VALUE;
};
using Arguments = std::vector<Argument>;
struct Result {
  gfc_typespec type;
  int rank = 0;
  enum { VALUE, ALLOCATABLE, POINTER } form = VALUE;
};
gfc_typespec intrinsic_type(bt type, int kind);
gfc_expr *integer(long value, int kind = 4);
gfc_expr *text_constant(const string &text);
gfc_expr *converted(gfc_expr *expression, gfc_typespec type);
/** As an integer of kind 8, which the library takes for whatever the program gives in any kind. */
gfc_expr *wide(gfc_expr *expression);
/** The address of a variable, or of its descriptor if it has one. For a string, gfortran adds its length. */
Argument bare_address(gfc_expr *variable);
/** The address alone, which is null for no variable. */
Argument address_of(gfc_expr *variable);
/** Appends a variable of any type, and the length that gfortran adds for a string. It must be the last argument. */
Arguments with_object(Arguments arguments, Argument object);
/** Appends the STAT= and ERRMSG= of a statement. They must be the last arguments. */
Arguments with_status(Arguments arguments, gfc_expr *stat, gfc_expr *errmsg);
/** Calls of the functions that the coarray library defines as PLUGIN(name). */
gfc_expr *call_function(const string &name, const Arguments &arguments,
                        Result result = {intrinsic_type(BT_INTEGER, 4)});
gfc_code *call_subroutine(const string &name, const Arguments &arguments);
gfc_expr *call_intrinsic(gfc_isym_id id, const char *name, gfc_expr *first, gfc_expr *second, gfc_expr *third);
/** Declares a variable in the current scope. The caller adds its attributes, and then uses `variable_of`. */
gfc_symbol *declare_temporary(gfc_typespec type, int rank);
gfc_expr *variable_of(gfc_symbol *symbol);
gfc_code *new_statement(gfc_exec_op operation, gfc_expr *first = nullptr, gfc_expr *second = nullptr);
gfc_code *new_if(gfc_expr *condition, gfc_code *body);
/** Leaves `place` at the statement that it was at. */
void insert_before(Place &place, gfc_code *inserted);
void insert_after(gfc_code *statement, gfc_code *inserted);
/** Keeps the label and the successor. */
void replace_statement(gfc_code *statement, gfc_code *replacement);
/** It has no label and no successor, and shares all else: the original must then be replaced. */
gfc_code *detached_copy(gfc_code *statement);
/** Makes the statement `block; copy = expression; statement; end block`, and returns that assignment. */
gfc_code *use_copy(gfc_code *statement, gfc_expr *&expression);
/** Evaluates the subscripts up to `end` before the statement, so that the designator can be used twice. */
void fix_subscripts(Place &place, gfc_expr *designator, gfc_ref *end = nullptr);
[[noreturn]] void refuse_at(gfc_expr *expression, const char *what, const char *advice);

// layouts.cc
/** Fixes the layout of a type, and makes it known to the library if this file defines it. */
void prepare_type(gfc_symbol *type);
long size_in_bytes(gfc_typespec type);
long offset_of(gfc_component *component);
/** Of the hidden component that has the length of a string whose length is deferred; or -1. */
long offset_of_length(gfc_symbol *type, gfc_component *component);
bool has_allocations(const gfc_typespec &type);
/** Whether gfortran's own assignment leaves some of its allocatable components uncopied. */
bool is_copied_wrongly(const gfc_typespec &type);
bool holds_coarray(const gfc_typespec &type);
/** A `struct layout *` for the elements of the type, or null if they need none. */
gfc_expr *layout_of_type(const gfc_typespec &type);
/** The same for the memory at `address_of(variable)`. */
gfc_expr *layout_of_variable(gfc_expr *variable);

// walks.cc
/** Decides whether the walks to the sides of one statement are inlined. All of its steps are, or none. */
bool will_inline(gfc_expr *side, gfc_expr *other = nullptr);
/** Calls that find a designator's elements, on whichever image. The result is a `struct walk *`. */
gfc_expr *walk_to(gfc_expr *designator, bool is_inlined = false);
/** The same for any expression on this image. */
gfc_expr *walk_to_local(gfc_expr *expression, bool is_written, bool is_inlined = false);

// accesses.cc
void rewrite_send(gfc_code *statement, bool in_forall);
void rewrite_assignment(gfc_code *assignment);
void rewrite_copier(gfc_code *statement);
/** Refuses a get whose result gfortran itself would go on to copy, and copy wrongly. */
void refuse_wrong_copies(gfc_expr *&expression);
[[noreturn]] void refuse_within(gfc_expr *fetch);
void refuse_polymorphic_get(gfc_expr *target, gfc_expr *source);
void rewrite_atomic(gfc_code *statement);
void rewrite_collective(Place &place);
/** The name of the library's function for a number, such as `get_real_8`. */
string for_number(const string &name, const gfc_typespec &type);
/** A call that gets a coindexed object. With a `loan`, its result is a variable that `return_loans` puts back. */
gfc_expr *get_value(gfc_expr *coindexed, gfc_expr *loan = nullptr);
void rewrite_fetch(gfc_expr *&expression);

// enquiries.cc
void rewrite_enquiry(gfc_expr *&expression);

// arguments.cc
bool can_be_lent(gfc_expr *coindexed);
void lend_within_statement(Place &place, bool is_input);
/** For a statement that has been lent nothing. */
void refuse_definitions(gfc_code *statement);
void pass_parts_of_coarrays(Place &place);

// sharing.cc
/** The arguments of an intrinsic whose allocatable components its result points to. */
std::vector<gfc_expr **> shared_arguments(gfc_expr *call);
/**
 * A get that a structure constructor gives to a string of deferred length; or null. From version 13 on, gfortran
 * allocates the string before it knows the length.
 */
gfc_expr **fetched_string_in(gfc_expr *built);
/** Gives such an argument or such a string on the right side a variable, if it is none. */
void keep_shared_arguments(gfc_code *assignment);
void rewrite_sharing(gfc_expr *&expression);

// mpi-sections.cc
/** A bit for each argument of the procedure that is a buffer which MPI keeps. */
unsigned kept_buffers_of(const string &procedure);
void pass_sections_to_mpi(gfc_code *statement);

// mpi-names.cc
void name_mpi_buffers(Place &place);

// aliases.cc
void hide_coarrays(Place &place, gfc_code *statement);

// lifetimes.cc
void rewrite_allocation(Place &place);
void rewrite_deallocation(gfc_code *statement);
void rewrite_move_alloc(Place &place);
void destroy_at_exit(gfc_symbol *variable);
/** Makes a saved variable of the current scope one for each call again, with no clean-up by gfortran. */
void make_automatic(gfc_symbol *variable, gfc_expr *layout);

// extents.cc
void check_allocation_extents(gfc_code *statement);
void check_declared_extents(gfc_symbol *variable);
void check_intrinsic_extents(gfc_expr *expression);
void check_subscripts(gfc_expr *variable);
void check_pointer_bounds(gfc_expr *pointer);

// rewrites.cc
/** For an expression that is put where the walk over the program has already been. */
void rewrite_expressions(gfc_expr *&expression);
/** Visits what the statement itself evaluates, and not the statements within it. */
void visit_expressions(gfc_code *statement, walk_expr_fn_t visit, void *data);

}  // namespace coarray
