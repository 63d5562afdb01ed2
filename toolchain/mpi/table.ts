// The procedures of MPI 3.1, without their prefix, and with the names that the standard gives their parameters.
// A parameter is written `[out|inout] name[:type]`, with `[]` after an array. procedures.ts has the types, and the
// names that imply one. Any other name is an int.

type Table = Readonly<Record<string, string>>;

const SEND = "buf, count, datatype, dest, tag, comm";
const RECEIVE = "out buf, count, datatype, source, tag, comm";
const SOME = "incount, inout array_of_requests, out outcount, out array_of_indices:index, out array_of_statuses";

const POINT_TO_POINT: Table = {
  ...each(["Send", "Bsend", "Ssend", "Rsend"], SEND),
  ...each(["Isend", "Ibsend", "Issend", "Irsend"], `${SEND}, out request`),
  ...each(["Send_init", "Bsend_init", "Ssend_init", "Rsend_init"], `${SEND}, out request`),
  Recv: `${RECEIVE}, out status`,
  ...each(["Irecv", "Recv_init"], `${RECEIVE}, out request`),
  Sendrecv:
    "sendbuf, sendcount, sendtype, dest, sendtag, out recvbuf, recvcount, recvtype, source, recvtag, comm, out status",
  Sendrecv_replace: "inout buf, count, datatype, dest, sendtag, source, recvtag, comm, out status",
  Probe: "source, tag, comm, out status",
  Iprobe: "source, tag, comm, out flag, out status",
  Mprobe: "source, tag, comm, out message, out status",
  Improbe: "source, tag, comm, out flag, out message, out status",
  Mrecv: "out buf, count, datatype, inout message, out status",
  Imrecv: "out buf, count, datatype, inout message, out request",
  Buffer_attach: "inout buffer, size",
  Buffer_detach: "out buffer_addr:pointer, out size",
  Wait: "inout request, out status",
  Test: "inout request, out flag, out status",
  Waitany: "count, inout array_of_requests, out index:index, out status",
  Testany: "count, inout array_of_requests, out index:index, out flag, out status",
  Waitall: "count, inout array_of_requests, out array_of_statuses",
  Testall: "count, inout array_of_requests, out flag, out array_of_statuses",
  ...each(["Waitsome", "Testsome"], SOME),
  ...each(["Start", "Cancel", "Request_free"], "inout request"),
  Startall: "count, inout array_of_requests",
  Request_get_status: "request, out flag, out status",
  Test_cancelled: "status, out flag",
  ...each(["Get_count", "Get_elements"], "status, datatype, out count"),
  Get_elements_x: "status, datatype, out count:Count",
  Status_set_cancelled: "inout status, flag",
  Status_set_elements: "inout status, datatype, count",
  Status_set_elements_x: "inout status, datatype, count:Count",
  Grequest_start:
    "query_fn:Grequest_query_function, free_fn:Grequest_free_function, cancel_fn:Grequest_cancel_function, " +
    "extra_state, out request",
  Grequest_complete: "request",
};

const [SENT, SENT_V] = ["sendbuf, sendcount, sendtype", "sendbuf, sendcounts[], sdispls[], sendtype"];
const [RECEIVED, GATHERED] = ["out recvbuf, recvcount, recvtype", "out recvbuf, recvcounts[], displs[], recvtype"];
const alltoallw = (type: string): string =>
  `sendbuf, sendcounts[], sdispls:${type}[], sendtypes[], out recvbuf, recvcounts[], rdispls:${type}[], recvtypes[], comm`;

/** Each also has a non-blocking form. */
export const COLLECTIVES: Table = {
  Barrier: "comm",
  Bcast: "inout buffer, count, datatype, root, comm",
  ...each(["Gather", "Scatter"], `${SENT}, ${RECEIVED}, root, comm`),
  Gatherv: `${SENT}, ${GATHERED}, root, comm`,
  Scatterv: `sendbuf, sendcounts[], displs[], sendtype, ${RECEIVED}, root, comm`,
  ...each(["Allgather", "Alltoall", "Neighbor_allgather", "Neighbor_alltoall"], `${SENT}, ${RECEIVED}, comm`),
  ...each(["Allgatherv", "Neighbor_allgatherv"], `${SENT}, ${GATHERED}, comm`),
  ...each(["Alltoallv", "Neighbor_alltoallv"], `${SENT_V}, out recvbuf, recvcounts[], rdispls[], recvtype, comm`),
  Alltoallw: alltoallw("int"),
  Neighbor_alltoallw: alltoallw("Aint"),
  Reduce: "sendbuf, out recvbuf, count, datatype, op, root, comm",
  ...each(["Allreduce", "Scan", "Exscan"], "sendbuf, out recvbuf, count, datatype, op, comm"),
  Reduce_scatter: "sendbuf, out recvbuf, recvcounts[], datatype, op, comm",
  Reduce_scatter_block: "sendbuf, out recvbuf, recvcount, datatype, op, comm",
};

const OPERATORS: Table = {
  Op_create: "user_fn:User_function, commute:logical, out op",
  Op_free: "inout op",
  Op_commutative: "op, out commute:logical",
  Reduce_local: "inbuf, inout inoutbuf, count, datatype, op",
};

const DERIVED = "oldtype, out newtype";

const DATATYPES: Table = {
  Type_contiguous: `count, ${DERIVED}`,
  Type_vector: `count, blocklength, stride, ${DERIVED}`,
  Type_create_hvector: `count, blocklength, stride:Aint, ${DERIVED}`,
  Type_indexed: `count, array_of_blocklengths, array_of_displacements, ${DERIVED}`,
  Type_create_hindexed: `count, array_of_blocklengths, array_of_displacements:Aint, ${DERIVED}`,
  Type_create_indexed_block: `count, blocklength, array_of_displacements, ${DERIVED}`,
  Type_create_hindexed_block: `count, blocklength, array_of_displacements:Aint, ${DERIVED}`,
  Type_create_struct: "count, array_of_blocklengths, array_of_displacements:Aint, array_of_types, out newtype",
  Type_create_subarray: `ndims, array_of_sizes, array_of_subsizes, array_of_starts, order, ${DERIVED}`,
  Type_create_darray:
    "size, rank, ndims, array_of_gsizes, array_of_distribs, array_of_dargs, array_of_psizes, order, " + DERIVED,
  Type_create_resized: "oldtype, lb:Aint, extent:Aint, out newtype",
  Type_dup: DERIVED,
  ...each(["Type_create_f90_real", "Type_create_f90_complex"], "p, r, out newtype"),
  Type_create_f90_integer: "r, out newtype",
  Type_match_size: "typeclass, size, out datatype",
  ...each(["Type_commit", "Type_free"], "inout datatype"),
  Type_size: "datatype, out size",
  Type_size_x: "datatype, out size:Count",
  Type_get_extent: "datatype, out lb:Aint, out extent:Aint",
  Type_get_extent_x: "datatype, out lb:Count, out extent:Count",
  Type_get_true_extent: "datatype, out true_lb:Aint, out true_extent:Aint",
  Type_get_true_extent_x: "datatype, out true_lb:Count, out true_extent:Count",
  Type_get_envelope: "datatype, out num_integers, out num_addresses, out num_datatypes:int, out combiner",
  Type_get_contents:
    "datatype, max_integers, max_addresses, max_datatypes:int, " +
    "out array_of_integers, out array_of_addresses:Aint, out array_of_datatypes",
  Pack: "inbuf, incount, datatype, out outbuf, outsize, inout position, comm",
  Unpack: "inbuf, insize, inout position, out outbuf, outcount, datatype, comm",
  Pack_size: "incount, datatype, comm, out size",
  Pack_external: "datarep, inbuf, incount, datatype, out outbuf, outsize:Aint, inout position:Aint",
  Unpack_external: "datarep, inbuf, insize:Aint, inout position:Aint, out outbuf, outcount, datatype",
  Pack_external_size: "datarep, incount, datatype, out size:Aint",
};

const COMMUNICATORS: Table = {
  Group_size: "group, out size",
  Group_rank: "group, out rank",
  Group_translate_ranks: "group1, n, ranks1[], group2, out ranks2[]",
  Group_compare: "group1, group2, out result",
  ...each(["Group_union", "Group_intersection", "Group_difference"], "group1, group2, out newgroup"),
  ...each(["Group_incl", "Group_excl"], "group, n, ranks[], out newgroup"),
  ...each(["Group_range_incl", "Group_range_excl"], "group, n, ranges:triplet[], out newgroup"),
  Group_free: "inout group",
  ...each(["Comm_group", "Comm_remote_group"], "comm, out group"),
  ...each(["Comm_size", "Comm_remote_size"], "comm, out size"),
  Comm_rank: "comm, out rank",
  Comm_compare: "comm1, comm2, out result",
  Comm_dup: "comm, out newcomm",
  Comm_dup_with_info: "comm, info, out newcomm",
  Comm_idup: "comm, out newcomm, out request",
  Comm_create: "comm, group, out newcomm",
  Comm_create_group: "comm, group, tag, out newcomm",
  Comm_split: "comm, color, key, out newcomm",
  Comm_split_type: "comm, split_type:int, key, info, out newcomm",
  Comm_free: "inout comm",
  Comm_set_info: "comm, info",
  Comm_get_info: "comm, out info_used",
  Comm_test_inter: "comm, out flag",
  Intercomm_create: "local_comm, local_leader, peer_comm, remote_leader, tag, out newintercomm",
  Intercomm_merge: "intercomm, high:logical, out newintracomm",
};

const TOPOLOGIES: Table = {
  Dims_create: "nnodes, ndims, inout dims[]",
  Topo_test: "comm, out status:int",
  Cart_create: "comm_old, ndims, dims[], periods:logical[], reorder:logical, out comm_cart",
  Cartdim_get: "comm, out ndims",
  Cart_get: "comm, maxdims, out dims[], out periods:logical[], out coords[]",
  Cart_rank: "comm, coords[], out rank",
  Cart_coords: "comm, rank, maxdims, out coords[]",
  Cart_shift: "comm, direction, disp, out rank_source, out rank_dest",
  Cart_sub: "comm, remain_dims:logical[], out newcomm",
  Cart_map: "comm, ndims, dims[], periods:logical[], out newrank",
  Graph_create: "comm_old, nnodes, index[], edges[], reorder:logical, out comm_graph",
  Graphdims_get: "comm, out nnodes, out nedges",
  Graph_get: "comm, maxindex, maxedges, out index[], out edges[]",
  Graph_neighbors_count: "comm, rank, out nneighbors",
  Graph_neighbors: "comm, rank, maxneighbors, out neighbors[]",
  Graph_map: "comm, nnodes, index[], edges[], out newrank",
  Dist_graph_create:
    "comm_old, n, sources[], degrees[], destinations[], weights[], info, reorder:logical, out comm_dist_graph",
  Dist_graph_create_adjacent:
    "comm_old, indegree, sources[], sourceweights[], outdegree, destinations[], destweights[], info, " +
    "reorder:logical, out comm_dist_graph",
  Dist_graph_neighbors_count: "comm, out indegree, out outdegree, out weighted:logical",
  Dist_graph_neighbors:
    "comm, maxindegree, out sources[], out sourceweights[], maxoutdegree, out destinations[], out destweights[]",
};

/** Communicators, datatypes and windows have attributes and names alike. */
function cachingOn(kind: string, handle: string): Table {
  const prefix = kind.toLowerCase();
  const callbacks = `${prefix}_copy_attr_fn:${kind}_copy_attr_function, ${prefix}_delete_attr_fn:${kind}_delete_attr_function`;
  return {
    [`${kind}_create_keyval`]: `${callbacks}, out ${prefix}_keyval, extra_state`,
    [`${kind}_free_keyval`]: `inout ${prefix}_keyval`,
    [`${kind}_set_attr`]: `${handle}, ${prefix}_keyval, attribute_val`,
    [`${kind}_get_attr`]: `${handle}, ${prefix}_keyval, out attribute_val, out flag`,
    [`${kind}_delete_attr`]: `${handle}, ${prefix}_keyval`,
    [`${kind}_set_name`]: `${handle}, ${prefix}_name`,
    [`${kind}_get_name`]: `${handle}, out ${prefix}_name, out resultlen`,
  };
}

function errorHandlersOf(kind: string, handle: string): Table {
  return {
    [`${kind}_create_errhandler`]: `${kind.toLowerCase()}_errhandler_fn:${kind}_errhandler_function, out errhandler`,
    [`${kind}_set_errhandler`]: `${handle}, errhandler`,
    [`${kind}_get_errhandler`]: `${handle}, out errhandler`,
    [`${kind}_call_errhandler`]: `${handle}, errorcode`,
  };
}

const ENVIRONMENT: Table = {
  Init: "argc, argv",
  Init_thread: "argc, argv, required, out provided",
  ...each(["Finalize", "Wtime", "Wtick"], ""),
  ...each(["Initialized", "Finalized", "Is_thread_main"], "out flag"),
  Query_thread: "out provided",
  Abort: "comm, errorcode",
  Get_version: "out version, out subversion",
  Get_library_version: "out version:string, out resultlen",
  Get_processor_name: "out name, out resultlen",
  Alloc_mem: "size:Aint, info, out baseptr",
  Free_mem: "inout base",
  Errhandler_free: "inout errhandler",
  Error_class: "errorcode, out errorclass",
  Error_string: "errorcode, out string, out resultlen",
  Add_error_class: "out errorclass",
  Add_error_code: "errorclass, out errorcode",
  Add_error_string: "errorcode, string",
  Info_create: "out info",
  Info_dup: "info, out newinfo",
  Info_free: "inout info",
  Info_set: "info, key:string, value:string",
  Info_delete: "info, key:string",
  Info_get: "info, key:string, valuelen, out value:string, out flag",
  Info_get_valuelen: "info, key:string, out valuelen, out flag",
  Info_get_nkeys: "info, out nkeys",
  Info_get_nthkey: "info, n, out key:string",
};

const ORIGIN = "origin_addr, origin_count, origin_datatype";
const TARGET = "target_rank, target_disp:Aint, target_count, target_datatype";

/** Each also has a form with a request. */
const TRANSFERS: Table = {
  Put: `${ORIGIN}, ${TARGET}, win`,
  Get: `out ${ORIGIN}, ${TARGET}, win`,
  Accumulate: `${ORIGIN}, ${TARGET}, op, win`,
  Get_accumulate: `${ORIGIN}, out result_addr, result_count, result_datatype, ${TARGET}, op, win`,
};

const WINDOWS: Table = {
  Win_create: "inout base, size:Aint, disp_unit, info, comm, out win",
  ...each(["Win_allocate", "Win_allocate_shared"], "size:Aint, disp_unit, info, comm, out baseptr, out win"),
  Win_create_dynamic: "info, comm, out win",
  Win_shared_query: "win, rank, out size:Aint, out disp_unit, out baseptr",
  Win_attach: "win, inout base, size:Aint",
  Win_detach: "win, base",
  Win_free: "inout win",
  Win_get_group: "win, out group",
  Win_set_info: "win, info",
  Win_get_info: "win, out info_used",
  Fetch_and_op: "origin_addr, out result_addr, datatype, target_rank, target_disp:Aint, op, win",
  Compare_and_swap: "origin_addr, compare_addr, out result_addr, datatype, target_rank, target_disp:Aint, win",
  ...each(["Win_fence", "Win_lock_all"], "assert, win"),
  ...each(["Win_start", "Win_post"], "group, assert, win"),
  ...each(["Win_complete", "Win_wait", "Win_unlock_all", "Win_flush_all", "Win_flush_local_all", "Win_sync"], "win"),
  Win_test: "win, out flag",
  Win_lock: "lock_type:int, rank, assert, win",
  ...each(["Win_unlock", "Win_flush", "Win_flush_local"], "rank, win"),
};

/** The host has these, as imports of the same names. */
export const HOSTED: Table = {
  ...POINT_TO_POINT,
  ...COLLECTIVES,
  ...withRequests("I", COLLECTIVES),
  ...OPERATORS,
  ...DATATYPES,
  ...COMMUNICATORS,
  ...TOPOLOGIES,
  ...cachingOn("Comm", "comm"),
  ...cachingOn("Type", "datatype"),
  ...cachingOn("Win", "win"),
  ...errorHandlersOf("Comm", "comm"),
  ...errorHandlersOf("Win", "win"),
  ...ENVIRONMENT,
  ...TRANSFERS,
  ...withRequests("R", TRANSFERS),
  ...WINDOWS,
};

/** Other names of procedures. All but the last are deprecated or removed, and old programs use them. */
export const ALIASES: Table = {
  Address: "Get_address",
  Attr_put: "Comm_set_attr",
  Attr_get: "Comm_get_attr",
  Attr_delete: "Comm_delete_attr",
  Keyval_create: "Comm_create_keyval",
  Keyval_free: "Comm_free_keyval",
  Errhandler_create: "Comm_create_errhandler",
  Errhandler_set: "Comm_set_errhandler",
  Errhandler_get: "Comm_get_errhandler",
  Type_hvector: "Type_create_hvector",
  Type_hindexed: "Type_create_hindexed",
  Type_struct: "Type_create_struct",
  Comm_disconnect: "Comm_free",
};

/** guest/mpi has these. */
export const LOCAL: Table = {
  Get_address: "location, out address:Aint",
  Aint_add: "base:Aint, disp:Aint",
  Aint_diff: "addr1:Aint, addr2:Aint",
  Type_extent: "datatype, out extent:Aint",
  ...each(["Type_lb", "Type_ub"], "datatype, out displacement:Aint"),
  Comm_get_parent: "out parent:Comm",
};

/** What the procedures return that do not return an error code. */
export const RESULTS: Table = { Wtime: "double", Wtick: "double", Aint_add: "Aint", Aint_diff: "Aint" };

/** The parameters of the procedures that a program hands to MPI. */
export const CALLBACKS: Table = {
  User_function: "inout invec:buffer, inout inoutvec:buffer, inout len, inout datatype",
  ...attributeCallbacks("Comm", "comm"),
  ...attributeCallbacks("Type", "datatype"),
  ...attributeCallbacks("Win", "win"),
  Comm_errhandler_function: "inout comm, inout error_code",
  Win_errhandler_function: "inout win, inout error_code",
  File_errhandler_function: "inout fh, inout error_code",
  Grequest_query_function: "extra_state, out status",
  Grequest_free_function: "extra_state",
  Grequest_cancel_function: "extra_state, complete:logical",
  Datarep_extent_function: "datatype, out extent:Aint, extra_state",
  Datarep_conversion_function: "inout userbuf, datatype, count, inout filebuf, position:Offset, extra_state",
};

function attributeCallbacks(kind: string, handle: string): Table {
  return {
    [`${kind}_copy_attr_function`]: `${handle}, keyval, extra_state, attribute_val_in, out attribute_val_out, out flag`,
    [`${kind}_delete_attr_function`]: `${handle}, keyval, attribute_val, extra_state`,
  };
}

/** MPI-IO's ways to read, or to write, `data`. */
function fileAccesses(verb: string, buffer: string): Table {
  const [here, at] = ["fh", "fh, offset:Offset"].map((place) => `${place}, ${buffer}, count, datatype`);
  const named = (start: string, ...ends: string[]): string[] => ends.map((end) => `File_${start}${verb}${end}`);
  return {
    ...each(named("", "", "_all", "_shared", "_ordered"), `${here}, out status`),
    ...each(named("", "_at", "_at_all"), `${at}, out status`),
    ...each(named("i", "", "_all", "_shared"), `${here}, out request`),
    ...each(named("i", "_at", "_at_all"), `${at}, out request`),
    ...each(named("", "_all_begin", "_ordered_begin"), here),
    ...each(named("", "_at_all_begin"), at),
    ...each(named("", "_all_end", "_at_all_end", "_ordered_end"), `fh, ${buffer}, out status`),
  };
}

const SPAWNED = "root, comm, out intercomm, out array_of_errcodes";

/** Spawning and MPI-IO. Programs that mention these compile and link, and a call says that it is not supported. */
export const UNSUPPORTED: Table = {
  Comm_spawn: `command:string, argv:strings, maxprocs, info, ${SPAWNED}`,
  Comm_spawn_multiple:
    "count, array_of_commands:strings, array_of_argv:lists, array_of_maxprocs, array_of_info, " + SPAWNED,
  ...each(["Comm_accept", "Comm_connect"], "port_name, info, root, comm, out newcomm"),
  Comm_join: "fd, out intercomm",
  Open_port: "info, out port_name",
  Close_port: "port_name",
  ...each(["Publish_name", "Unpublish_name"], "service_name, info, port_name"),
  Lookup_name: "service_name, info, out port_name",
  File_open: "comm, filename, amode, info, out fh",
  File_close: "inout fh",
  File_delete: "filename, info",
  ...each(["File_set_size", "File_preallocate"], "fh, size:Offset"),
  File_get_size: "fh, out size:Offset",
  File_get_group: "fh, out group",
  File_get_amode: "fh, out amode",
  File_set_info: "fh, info",
  File_get_info: "fh, out info_used",
  File_set_view: "fh, disp:Offset, etype, filetype, datarep, info",
  File_get_view: "fh, out disp:Offset, out etype, out filetype, out datarep",
  ...fileAccesses("read", "out buf"),
  ...fileAccesses("write", "buf"),
  ...each(["File_seek", "File_seek_shared"], "fh, offset:Offset, whence"),
  ...each(["File_get_position", "File_get_position_shared"], "fh, out offset:Offset"),
  File_get_byte_offset: "fh, offset:Offset, out disp:Offset",
  File_get_type_extent: "fh, datatype, out extent:Aint",
  File_set_atomicity: "fh, flag",
  File_get_atomicity: "fh, out flag",
  File_sync: "fh",
  ...errorHandlersOf("File", "fh"),
  Register_datarep:
    "datarep, read_conversion_fn:Datarep_conversion_function, write_conversion_fn:Datarep_conversion_function, " +
    "dtype_file_extent_fn:Datarep_extent_function, extra_state",
};

const [NAMED, DESCRIBED] = ["out name, inout name_len", "out desc:string, inout desc_len"];
const VARIABLE = `out datatype, out enumtype:T_enum, ${DESCRIBED}, out bind`;
const COUNTER = "session:T_pvar_session, handle:T_pvar_handle";

/** The tool interface is not supported either, and only C has it. */
export const TOOLS: Table = {
  T_init_thread: "required, out provided",
  T_finalize: "",
  T_enum_get_info: `enumtype:T_enum, out num, ${NAMED}`,
  T_enum_get_item: `enumtype:T_enum, index, out value, ${NAMED}`,
  ...each(["T_cvar_get_num", "T_pvar_get_num", "T_category_get_num", "T_category_changed"], "out num"),
  ...each(["T_cvar_get_index", "T_category_get_index"], "name, out index"),
  T_cvar_get_info: `index, ${NAMED}, out verbosity, ${VARIABLE}, out scope`,
  T_cvar_handle_alloc: "index, object:attribute, out handle:T_cvar_handle, out count",
  T_cvar_handle_free: "inout handle:T_cvar_handle",
  T_cvar_read: "handle:T_cvar_handle, out buf",
  T_cvar_write: "handle:T_cvar_handle, buf",
  T_pvar_get_index: "name, var_class, out index",
  T_pvar_get_info: `index, ${NAMED}, out verbosity, out var_class, ${VARIABLE}, out readonly, out continuous, out atomic`,
  ...each(["T_pvar_session_create", "T_pvar_session_free"], "inout session:T_pvar_session"),
  T_pvar_handle_alloc: "session:T_pvar_session, index, object:attribute, out handle:T_pvar_handle, out count",
  T_pvar_handle_free: "session:T_pvar_session, inout handle:T_pvar_handle",
  ...each(["T_pvar_start", "T_pvar_stop", "T_pvar_reset"], COUNTER),
  ...each(["T_pvar_read", "T_pvar_readreset"], `${COUNTER}, out buf`),
  T_pvar_write: `${COUNTER}, buf`,
  T_category_get_info: `index, ${NAMED}, ${DESCRIBED}, out num_cvars, out num_pvars, out num_categories`,
  ...each(["T_category_get_cvars", "T_category_get_pvars", "T_category_get_categories"], "index, len, out indices[]"),
};

function each(names: readonly string[], parameters: string): Table {
  return Object.fromEntries(names.map((name) => [name, parameters]));
}

function withRequests(prefix: string, table: Table): Table {
  return Object.fromEntries(
    Object.entries(table).map(([name, parameters]) => [prefix + name.toLowerCase(), `${parameters}, out request`]),
  );
}
