#include "chapter.h"

#define GIVES(class, call) EXPECT(class_of(call) == class)

CASE(bad_arguments_give_their_classes) {
  MPI_Comm comm = returning(), stale = returning(), freed = stale;
  MPI_Comm_free(&stale);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Datatype pair;
  MPI_Type_contiguous(2, MPI_INT, &pair);
  int x = 1, y = 2;
  double z = 3;
  GIVES(MPI_ERR_RANK, MPI_Send(&x, 1, MPI_INT, n, 0, comm));
  GIVES(MPI_ERR_TAG, MPI_Send(&x, 1, MPI_INT, 0, MPI_ANY_TAG, comm));
  GIVES(MPI_ERR_COUNT, MPI_Recv(&x, -1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE));
  GIVES(MPI_ERR_TYPE, MPI_Send(&x, 1, pair, 0, 0, comm));
  GIVES(MPI_ERR_TYPE, MPI_Send(&x, 1, MPI_DATATYPE_NULL, 0, 0, comm));
  GIVES(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, 0, 0, comm));
  GIVES(MPI_ERR_BUFFER, MPI_Bsend(&x, 1, MPI_INT, 0, 0, comm));
  GIVES(MPI_ERR_BUFFER, MPI_Allreduce(&x, &x, 1, MPI_INT, MPI_SUM, comm));
  GIVES(MPI_ERR_COMM, MPI_Barrier(freed));
  GIVES(MPI_ERR_COMM, MPI_Barrier(MPI_COMM_NULL));
  GIVES(MPI_ERR_ROOT, MPI_Bcast(&x, 1, MPI_INT, -9, comm));
  GIVES(MPI_ERR_OP, MPI_Allreduce(MPI_IN_PLACE, &z, 1, MPI_DOUBLE, MPI_BXOR, comm));
  GIVES(MPI_ERR_TOPOLOGY, MPI_Cartdim_get(comm, &x));
  GIVES(MPI_ERR_DIMS, MPI_Dims_create(7, 2, (int[]){2, 0}));
  GIVES(MPI_ERR_REQUEST, MPI_Wait((MPI_Request[]){(MPI_Request)&x}, MPI_STATUS_IGNORE));
  GIVES(MPI_ERR_ARG, MPI_Comm_rank(comm, NULL));
  GIVES(MPI_ERR_KEYVAL, MPI_Comm_set_attr(comm, MPI_TAG_UB, &y));
  GIVES(MPI_ERR_UNSUPPORTED_OPERATION, MPI_Open_port(MPI_INFO_NULL, (char[MPI_MAX_PORT_NAME]){0}));
  EXPECT(x == 1 && y == 2 && z == 3);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Type_free(&pair), MPI_Comm_free(&comm);
}

CASE(a_message_that_does_not_fit_changes_nothing) {
  MPI_Comm comm = returning();
  EACH (is_long, 2) {
    int count = is_long ? LONG : 4;
    double *data = ramp(count, 5), *into = ramp(count, 0);
    GIVES(MPI_ERR_TRUNCATE, MPI_Sendrecv(data, count, MPI_DOUBLE, right, 0, into, count - 1, MPI_DOUBLE, left, 0, comm,
                                         MPI_STATUS_IGNORE));
    GIVES(MPI_ERR_TYPE,
          MPI_Sendrecv(data, count, MPI_INT64_T, right, 0, into, count, MPI_DOUBLE, left, 0, comm, MPI_STATUS_IGNORE));
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Isend(data, count, MPI_DOUBLE, right, 0, comm, requests);
    MPI_Irecv(into, 1, MPI_DOUBLE, left, 0, comm, requests + 1);
    GIVES(MPI_ERR_IN_STATUS, MPI_Waitall(2, requests, statuses));
    EXPECT(statuses[0].MPI_ERROR == MPI_SUCCESS && class_of(statuses[1].MPI_ERROR) == MPI_ERR_TRUNCATE &&
           is_ramp(into, count, 0));
    GIVES(MPI_SUCCESS,
          MPI_Sendrecv(data, 8 * count, MPI_BYTE, right, 0, into, count, MPI_DOUBLE, left, 0, comm, MPI_STATUS_IGNORE));
    GIVES(MPI_SUCCESS, MPI_Sendrecv(data, count, MPI_DOUBLE_PRECISION, right, 0, into, count, MPI_DOUBLE, left, 0, comm,
                                    MPI_STATUS_IGNORE));
    GIVES(MPI_SUCCESS, MPI_Bcast(into, me ? 8 * count : count, me ? MPI_BYTE : MPI_DOUBLE, 0, comm));
    EXPECT(is_ramp(into, count, 5));
  }
  MPI_Comm_free(&comm);
}

CASE(collectives_that_differ) {
  MPI_Comm comm = returning();
  int x[2] = {me, me}, y[2 * n];
  GIVES(MPI_ERR_NOT_SAME, me ? MPI_Barrier(comm) : MPI_Bcast(x, 1, MPI_INT, 0, comm));
  GIVES(MPI_ERR_NOT_SAME, MPI_Gather(x, 1, MPI_INT, y, 1, MPI_INT, right, comm));
  GIVES(MPI_ERR_NOT_SAME, MPI_Bcast(x, 1, me ? MPI_INT : MPI_FLOAT, 0, comm));
  GIVES(MPI_ERR_NOT_SAME, MPI_Allreduce(x, y, 1, MPI_INT, me ? MPI_SUM : MPI_MAX, comm));
  GIVES(MPI_ERR_NOT_SAME, MPI_Allreduce(x, y, 1 + !me, MPI_INT, MPI_SUM, comm));
  GIVES(MPI_ERR_TRUNCATE, MPI_Allgather(x, 1 + !me, MPI_INT, y, 1, MPI_INT, comm));
  EXPECT(x[0] == me && MPI_Barrier(comm) == MPI_SUCCESS);
  MPI_Comm_free(&comm);
}

static int heard;
static void hear(MPI_Comm *comm, int *code, ...) { heard = *code; }

CASE(handlers_and_codes_of_the_programs_own) {
  MPI_Errhandler handler;
  MPI_Comm comm = returning(), child;
  MPI_Comm_create_errhandler(hear, &handler);
  MPI_Comm_set_errhandler(comm, handler);
  MPI_Errhandler_free(&handler);
  MPI_Comm_split(comm, 0, 0, &child);
  GIVES(MPI_ERR_RANK, MPI_Send(&me, 1, MPI_INT, -77, 0, child));
  char text[MPI_MAX_ERROR_STRING];
  int class, code, length;
  MPI_Error_string(heard, text, &length);
  EXPECT(class_of(heard) == MPI_ERR_RANK && strstr(text, "MPI_Send: the destination is -77"));
  MPI_Add_error_class(&class);
  MPI_Add_error_code(class, &code);
  MPI_Add_error_string(code, "mine");
  MPI_Comm_call_errhandler(comm, code);
  MPI_Error_string(heard, text, &length);
  EXPECT(class_of(heard) == class && strcmp(text, "mine") == 0);
  MPI_Comm_free(&comm), MPI_Comm_free(&child);
}
