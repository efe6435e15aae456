#include "fake_server.h"

#include <dwarf.h>
#include <poll.h>

/* Where its variables are. */
enum {
	THIS_THREAD = FAKE_MEMORY + 0x200,
	ACTIVE_COUNT = THIS_THREAD + 16,
	FREE_STACKS = ACTIVE_COUNT + 16,
	STATISTIC = FREE_STACKS + 16,
	MUTEXES = FAKE_MEMORY + 0x800,
	CONSTANTS = FAKE_MEMORY + 0x2000,
	OS_STACK = FAKE_MEMORY + 0xe000,
	THREAD_POINTER = OS_STACK + 0x1800,
};

/* Each function is as long, and has as large a frame. */
enum {
	FUNCTION_SIZE = 0x100,
	FRAME_WORDS = 16,
	LOCAL_AT = 8, /* words above sp */
};

enum function {
	CREATE,
	TRAMPOLINE,
	POLL,
	MAIN,
	WORKER,
	PFN,
	DESTRUCTORS,
};

static const char *const functions[] = {
	"st_thread_create",
	"_st_thread_main",
	"st_poll",
	"main",
	"worker",
	"_ZN16SrsFastCoroutine3pfnEPv",
	"_ZN16SrsFastCoroutineD2Ev",
	"_ZN11SrsRtmpConnD2Ev",
	"_ZN12SrsStatisticD2Ev",
	"_ZN18SrsStatisticClientD2Ev",
};

/* The words of an SrsRtmpConn, whose bases are Resource and Handler. */
enum {
	HANDLER_AT = 4,
	IP_AT,
	PORT_AT,
	INFO_AT,
	CONNECTION_WORDS,
};

enum {
	PLAY = 1,
	PUBLISH,
};

static uint64_t code_of(size_t function)
{
	return FAKE_CODE + function * FUNCTION_SIZE;
}

static struct fake *fake_of(struct fake_server *server)
{
	return &server->runtime.fake;
}

static void define(struct fake_server *server, const char *name,
		   uint64_t address, uint64_t size)
{
	if (!server->build.stripped)
		fake_file_define(&server->file, name, address, size);
}

static uint64_t put_words(struct fake_server *server, uint64_t at,
			  const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fake_put(fake_of(server), at + i * server->word, words[i]);
	return at;
}

static uint64_t new_block(struct fake_server *server, const uint64_t *words,
			  size_t count)
{
	return put_words(server,
			 fake_heap_take(&server->heap, count * server->word),
			 words, count);
}

static uint64_t new_constant(struct fake_server *server, const uint64_t *words,
			     size_t count)
{
	uint64_t at = server->constants;

	server->constants += count * server->word;
	return put_words(server, at, words, count);
}

#define WORDS(...)                                                             \
	(const uint64_t[]){ __VA_ARGS__ },                                     \
		COUNT_OF(((const uint64_t[]){ __VA_ARGS__ }))

static uint64_t new_string(struct fake_server *server, const char *text)
{
	uint64_t at = server->constants;
	size_t size = strlen(text) + 1;

	fake_put(fake_of(server), at, 0);
	memcpy(fake_bytes(fake_of(server), at, size), text, size);
	server->constants += (size + 7) / 8 * 8;
	return at;
}

/* The vtable pointer of a type_info of the class NAME. */
static uint64_t new_kind(struct fake_server *server, const char *name)
{
	uint64_t text = new_string(server, name);
	uint64_t info = new_constant(server, WORDS(FAKE_CODE, text));

	return new_constant(server, WORDS(info, FAKE_CODE)) + server->word;
}

/* With a SECOND base, that lies so many words into the object. */
static uint64_t new_vtable(struct fake_server *server, const char *symbol,
			   uint64_t info, uint64_t second)
{
	uint64_t code = code_of(DESTRUCTORS);

	info = server->build.no_rtti ? 0 : info;

	uint64_t at = new_constant(server, WORDS(0, info, code));

	if (second)
		new_constant(server, WORDS(-second * server->word, info, code));
	define(server, symbol, at, server->constants - at);
	return at + 2 * server->word;
}

static uint64_t new_class(struct fake_server *server, const char *symbol,
			  uint64_t kind, uint64_t *vtable)
{
	uint64_t name = new_string(server, symbol + strlen("_ZTV"));
	uint64_t info = new_constant(server, WORDS(kind, name));

	*vtable = new_vtable(server, symbol, info, 0);
	return info;
}

static void add_classes(struct fake_server *server)
{
	uint64_t plain = new_kind(server, "N10__cxxabiv117__class_type_infoE");
	uint64_t many =
		new_kind(server, "N10__cxxabiv121__vmi_class_type_infoE");
	uint64_t vtable;
	uint64_t resource = new_class(server, "_ZTV8Resource", plain, &vtable);
	uint64_t handler = new_class(server, "_ZTV7Handler", plain, &vtable);

	new_class(server, "_ZTV16SrsFastCoroutine", plain,
		  &server->coroutine_vtable);
	server->type_name = new_string(server, "11SrsRtmpConn");
	server->constants += 1024;

	uint64_t info = new_constant(server, WORDS(many, server->type_name));

	fake_put_uint(fake_of(server), server->constants + 4, 4, 2);
	server->constants += 8;
	new_constant(server, WORDS(resource, 0, handler, 0));
	server->connection_vtable =
		new_vtable(server, "_ZTV11SrsRtmpConn", info, HANDLER_AT);
}

static uint64_t describe(struct fake_server *server, struct fake_die die)
{
	return fake_file_describe(&server->file, die);
}

/* A member without a name is a base. */
struct member {
	const char *name;
	uint64_t type;
	uint64_t at; /* in words */
};

static uint64_t describe_class(struct fake_server *server, unsigned tag,
			       const char *name, uint64_t words,
			       const struct member *members)
{
	uint64_t die = describe(
		server, (struct fake_die){ tag, name, words * server->word,
					   .has_children = true });

	for (; members->type; members++)
		describe(server, (struct fake_die){
					 members->name ? DW_TAG_member
						       : DW_TAG_inheritance,
					 members->name, .type = members->type,
					 .offset = (int64_t)(members->at *
							     server->word) });
	describe(server, (struct fake_die){ 0 });
	return die;
}

#define DESCRIBE(server, kind, name, words, ...)                               \
	describe_class(server, DW_TAG_##kind##_type, name, words,              \
		       (const struct member[]){ __VA_ARGS__, { 0 } })

static uint64_t pointer_to(struct fake_server *server, uint64_t type)
{
	return describe(server,
			(struct fake_die){ DW_TAG_pointer_type, NULL,
					   server->word, .type = type });
}

static uint64_t describe_roles(struct fake_server *server)
{
	uint64_t die =
		describe(server, (struct fake_die){ DW_TAG_enumeration_type,
						    "Role", server->word,
						    .has_children = true });

	describe(server, (struct fake_die){ DW_TAG_enumerator, "SrsFlvPlay",
					    .offset = PLAY });
	describe(server, (struct fake_die){ DW_TAG_enumerator, "SrsPublish",
					    .offset = PUBLISH });
	describe(server, (struct fake_die){ 0 });
	return die;
}

/* It has an object at its sp, and a pointer. */
static void describe_worker(struct fake_server *server, uint64_t object,
			    uint64_t pointer)
{
	int64_t word = (int64_t)server->word;

	describe(server,
		 (struct fake_die){ DW_TAG_subprogram, "worker", FUNCTION_SIZE,
				    .code = code_of(WORKER),
				    .has_children = true });
	describe(server,
		 (struct fake_die){ DW_TAG_variable, "self", .type = object,
				    .offset = -FRAME_WORDS * word });
	describe(server, (struct fake_die){
				 DW_TAG_variable, "handler", .type = pointer,
				 .offset = (LOCAL_AT - FRAME_WORDS) * word });
	describe(server, (struct fake_die){ 0 });
}

static void describe_srs(struct fake_server *server)
{
	uint64_t number =
		describe(server, (struct fake_die){ DW_TAG_base_type, "long",
						    .size = server->word });
	uint64_t role = describe_roles(server);
	uint64_t string =
		DESCRIBE(server, structure, "string", 1, { "p", number, 0 });
	uint64_t cid =
		DESCRIBE(server, structure, "Id", 1, { "v_", string, 0 });
	uint64_t request = pointer_to(
		server,
		DESCRIBE(server, structure, "SrsRequest", 4,
			 { "ip", string, 0 }, { "vhost", string, 1 },
			 { "app", string, 2 }, { "stream", string, 3 }));
	uint64_t info = pointer_to(
		server, DESCRIBE(server, structure, "SrsClientInfo", 2,
				 { "type", role, 0 }, { "req", request, 1 }));
	uint64_t resource = DESCRIBE(server, class, "Resource", HANDLER_AT,
				     { "id", number, 1 });
	uint64_t base =
		DESCRIBE(server, class, "Handler", 1, { "_vptr", number, 0 });
	uint64_t handler = pointer_to(server, base);

	DESCRIBE(server, class, "SrsRtmpConn", CONNECTION_WORDS,
		 { NULL, resource, 0 }, { NULL, base, HANDLER_AT },
		 { "ip", string, IP_AT }, { "port", number, PORT_AT },
		 { "info_", info, INFO_AT });
	describe_worker(server,
			DESCRIBE(server, class, "SrsFastCoroutine", 4,
				 { "name", string, 1 },
				 { "handler", handler, 2 }, { "cid_", cid, 3 }),
			handler);
	DESCRIBE(server, structure, "SrsStatistic", 3,
		 { "clients", number, 0 });
	DESCRIBE(server, structure, "SrsStatisticClient", 3,
		 { "req", request, 0 }, { "type", role, 1 },
		 { "id", string, 2 });
}

static void describe_runtime(struct fake_server *server)
{
	const struct layout *layout = &server->runtime.layout;

	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const struct field_name *name = &field_names[field];

		if (!field || !string_is(name->type, name[-1].type))
			describe(server,
				 (struct fake_die){ DW_TAG_structure_type,
						    name->type,
						    layout->thread_size,
						    .has_children = true });
		if (layout->has_list || !field_is_of_list(field))
			describe(server, (struct fake_die){
						 DW_TAG_member, name->member,
						 .offset = layout->at[field] });
		if (field + 1 == FIELD_COUNT ||
		    !string_is(name->type, name[1].type))
			describe(server, (struct fake_die){ 0 });
	}
}

static void describe_program(struct fake_server *server)
{
	describe(server, (struct fake_die){ DW_TAG_compile_unit, "sched.c",
					    FAKE_CODE_SIZE, .code = FAKE_CODE,
					    .has_children = true });
	describe_runtime(server);
	describe_srs(server);
	describe(server, (struct fake_die){ 0 });
}

/* A CIE with the one rule that all code has, and an FDE. */
static void add_unwind_rules(struct fake_server *server)
{
	const struct arch *arch = server->build.arch;
	unsigned column = arch_return_column(arch);
	/* clang-format off */
	const uint8_t common[] = {
		0xff, 0xff, 0xff, 0xff, 1, 0, 1, -server->word & 0x7f, column,
		DW_CFA_def_cfa_sf, arch->sp, -FRAME_WORDS & 0x7f,
		DW_CFA_offset | column, 1, DW_CFA_nop, DW_CFA_nop,
	};
	/* clang-format on */
	struct text *out = &server->file.frames;
	bool big_endian = server->build.big_endian;

	text_add_uint(out, 4, big_endian, sizeof(common));
	text_add_bytes(out, common, sizeof(common));
	text_add_uint(out, 4, big_endian, 4 + 2 * server->word);
	text_add_uint(out, 4, big_endian, 0);
	text_add_uint(out, server->word, big_endian, FAKE_CODE);
	text_add_uint(out, server->word, big_endian, FAKE_CODE_SIZE);
}

static void put_field(struct fake_server *server, uint64_t object,
		      enum field field, uint64_t value)
{
	fake_put(fake_of(server), object + server->runtime.layout.at[field],
		 value);
}

static uint64_t field_at(const struct fake_server *server, uint64_t object,
			 enum field field)
{
	return object + server->runtime.layout.at[field];
}

/* Lay a frame below SP that returns into CALLER, and return the new sp. */
static uint64_t call(struct fake_server *server, uint64_t sp, size_t caller)
{
	fake_put(fake_of(server), sp - server->word, code_of(caller) + 4);
	return sp - FRAME_WORDS * server->word;
}

static void park(struct fake_server *server, uint64_t coro, uint64_t sp)
{
	const struct arch *arch = server->build.arch;

	for (size_t i = 0; i < arch->context.count; i++)
		put_field(server, coro + i * server->word, THREAD_CONTEXT,
			  arch->context.regs[i] == arch->sp ? sp
			  : arch->context.regs[i] == REG_PC ? code_of(POLL) + 4
							    : 0);
}

/* Have CORO wait inside START, and return its sp. */
static uint64_t run(struct fake_server *server, uint64_t coro, size_t start,
		    uint64_t arg)
{
	uint64_t sp = call(server, call(server, coro_usual_base(coro), CREATE),
			   TRAMPOLINE);

	put_field(server, coro, THREAD_START, code_of(start));
	put_field(server, coro, THREAD_ARG, arg);
	fake_put(fake_of(server), sp + LOCAL_AT * server->word, arg);
	sp = call(server, sp, start);
	park(server, coro, sp);
	return sp;
}

static uint64_t new_request(struct fake_server *server, const char *ip)
{
	uint64_t request = new_block(server, WORDS(0, 0, 0, 0));
	const char *const texts[] = { ip, "example.org", "live", "a.flv" };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		fake_put(fake_of(server), request + i * server->word,
			 new_string(server, texts[i]));
	return request;
}

static uint64_t new_connection(struct fake_server *server, uint64_t info)
{
	uint64_t vtable = server->connection_vtable;
	uint64_t ip = new_string(server, "10.0.0.1");

	return new_block(server,
			 WORDS(vtable, 0, 0, 0, vtable + 3 * server->word, ip,
			       4001, info));
}

static uint64_t new_coroutine(struct fake_server *server, const char *name,
			      const char *cid, uint64_t handler)
{
	uint64_t name_at = new_string(server, name);
	uint64_t cid_at = new_string(server, cid);

	return new_block(server, WORDS(server->coroutine_vtable, name_at,
				       handler, cid_at));
}

static void add_publisher(struct fake_server *server)
{
	struct fake *fake = fake_of(server);
	uint64_t coro = fake_spawn(&server->runtime, CORO_IO_WAIT);

	server->request = new_request(server, "10.0.0.1");
	server->connection = new_connection(
		server, new_block(server, WORDS(PUBLISH, server->request)));

	uint64_t pollq = run(
		server, coro, PFN,
		new_coroutine(server, "rtmp", "c101",
			      server->connection + HANDLER_AT * server->word));
	uint64_t polled = pollq + LOCAL_AT * server->word;

	fake_append(fake, field_at(server, server->runtime.scheduler, VP_IO_Q),
		    pollq);
	put_field(server, pollq, POLLQ_THREAD, coro);
	put_field(server, pollq, POLLQ_PDS, polled);
	fake_put_uint(fake, field_at(server, pollq, POLLQ_NPDS), 4, 1);
	fake_put_uint(fake, field_at(server, pollq, POLLQ_NPDS) + 4, 4, 1);
	fake_put_uint(fake, polled, 4, 9);
	fake_put_uint(fake, polled + 4, 2, POLLOUT);
}

/* Only the statistics say what it plays. */
static void add_viewer(struct fake_server *server)
{
	struct fake *fake = fake_of(server);
	uint64_t coro = fake_spawn(&server->runtime, CORO_SLEEPING);
	uint64_t cid = new_string(server, "c102");
	uint64_t request = new_request(server, "10.0.0.2");
	uint64_t client = new_block(server, WORDS(request, PLAY, cid));
	uint64_t map = new_block(server, WORDS(0, 0, 0));

	fake_put(fake, map + 2 * server->word,
		 new_block(server,
			   WORDS(0, map + server->word, 0, 0, cid, client)));
	fake_put(fake, STATISTIC, map);
	run(server, coro, PFN, new_coroutine(server, "http", "c102", 0));
	fake_put_uint(fake, field_at(server, coro, THREAD_FLAGS), 4,
		      CORO_FLAG_ON_SLEEP_QUEUE);
	fake_put_uint(fake, field_at(server, coro, THREAD_DUE), 8, 9000000);
	fake_put_uint(
		fake,
		field_at(server, server->runtime.scheduler, VP_LAST_CLOCK), 8,
		1000000);
}

static void add_deadlock(struct fake_server *server)
{
	for (uint64_t i = 0; i < 2; i++) {
		uint64_t coro = fake_spawn(&server->runtime, CORO_LOCK_WAIT);
		uint64_t frame = run(server, coro, WORKER, server->connection) +
				 FRAME_WORDS * server->word;

		fake_put(fake_of(server), frame, server->coroutine_vtable);
		put_field(server, MUTEXES + 64 * i, MUTEX_OWNER, coro);
		fake_append(fake_of(server),
			    field_at(server, MUTEXES + 64 * !i, MUTEX_WAIT_Q),
			    field_at(server, coro, THREAD_WAIT_LINKS));
	}
}

/* It waits to join JOINED. */
static void add_main(struct fake_server *server, uint64_t joined)
{
	struct fake *fake = fake_of(server);
	const struct fake_runtime *runtime = &server->runtime;
	uint64_t size = runtime->layout.thread_size;
	uint64_t coro = fake_heap_take(&server->heap, size + 16 * server->word);
	uint64_t term = new_block(server, WORDS(0, 0));

	fake_put_uint(fake, field_at(server, coro, THREAD_STATE), 4,
		      CORO_COND_WAIT);
	fake_put_uint(fake, field_at(server, coro, THREAD_FLAGS), 4,
		      CORO_FLAG_PRIMORDIAL);
	put_field(server, coro, THREAD_PRIVATE_DATA, coro + size);
	put_field(server, joined, THREAD_TERM, term);
	fake_append(fake, term, field_at(server, coro, THREAD_WAIT_LINKS));
	if (runtime->layout.has_list)
		fake_append(fake,
			    field_at(server, runtime->scheduler, VP_THREAD_Q),
			    field_at(server, coro, THREAD_TLINK));
	park(server, coro, call(server, OS_STACK, MAIN));
}

static void add_coroutines(struct fake_server *server)
{
	struct fake_runtime *runtime = &server->runtime;
	struct fake *fake = fake_of(server);
	struct regs *regs = &fake->target->threads.items[0].regs;

	regs_set(regs, server->build.arch->sp,
		 run(server, runtime->coros[0], WORKER, 0));
	regs_set(regs, REG_PC, code_of(POLL) + 8);
	regs_set(regs, REG_THREAD_POINTER, THREAD_POINTER);
	fake_put(fake, THREAD_POINTER, THREAD_POINTER);

	/* Its block is below that in some ABIs, and above in others. */
	fake_put(fake, THREAD_POINTER - 16, server->heap.thread_cache);
	fake_put(fake, THREAD_POINTER + 16, server->heap.thread_cache);
	add_publisher(server);
	add_viewer(server);
	add_deadlock(server);
	add_main(server, runtime->coros[1]);

	uint64_t zombie = fake_spawn(runtime, CORO_ZOMBIE);
	uint64_t fresh = fake_spawn(runtime, CORO_RUNNABLE);

	run(server, zombie, WORKER, 0);
	fake_append(fake, field_at(server, runtime->scheduler, VP_ZOMBIE_Q),
		    field_at(server, zombie, THREAD_LINKS));
	put_field(server, fresh, THREAD_START, code_of(WORKER));
	put_field(server, fresh, THREAD_ARG,
		  server->connection + HANDLER_AT * server->word);
	fake_put(fake, THIS_THREAD, runtime->coros[0]);
	fake_put_uint(fake, ACTIVE_COUNT, 4, FAKE_SERVER_COROS - 2);
	fake_append(fake, FREE_STACKS, FREE_STACKS);
}

/* The running coroutine's last frame starts under its stack. */
static void overflow(struct fake_server *server)
{
	struct fake *fake = fake_of(server);
	uint64_t record = fake_get(
		fake, field_at(server, server->runtime.coros[0], THREAD_STACK));
	uint64_t bottom =
		fake_get(fake, field_at(server, record, STACK_BOTTOM));

	regs_set(&fake->target->threads.items[0].regs, server->build.arch->sp,
		 call(server, bottom + 2 * server->word, WORKER));
}

static void add_symbols(struct fake_server *server)
{
	for (size_t i = 0; i < COUNT_OF(functions); i++)
		define(server, functions[i], code_of(i), FUNCTION_SIZE);
	define(server, "_st_this_vp", server->runtime.scheduler, 0x100);
	define(server, "_st_this_thread", THIS_THREAD, server->word);
	define(server, "_st_active_count", ACTIVE_COUNT, 4);
	define(server, "_st_free_stacks", FREE_STACKS, 2 * server->word);
	define(server, "_srs_stat", STATISTIC, server->word);
	if (server->build.sanitized)
		define(server, "__asan_init", code_of(COUNT_OF(functions)), 1);
}

void fake_server_init(struct fake_server *server, struct fake_build build)
{
	struct fake *fake = fake_of(server);

	*server = (struct fake_server){ .build = build,
					.file.fake = fake,
					.word = build.arch->word_size,
					.constants = CONSTANTS };
	fake_runtime_init(&server->runtime, build.arch, build.big_endian,
			  build.variant);
	fake_make_sparse(fake);
	fake_heap_init(&server->heap, fake, build.sanitized);
	add_classes(server);
	add_coroutines(server);
	server->freed = new_connection(server, 0);
	fake_heap_give_back(&server->heap, server->freed);
	fake_heap_shrink(&server->heap, new_connection(server, 0));
	put_words(server, fake_heap_map(&server->heap),
		  WORDS(server->coroutine_vtable, 0, server->freed));
	if (build.overflowed)
		overflow(server);
	if (build.sanitized)
		new_string(server, "ERROR: AddressSanitizer: SEGV\nin worker");

	add_symbols(server);
	add_unwind_rules(server);
	if (!build.stripped && !build.no_dwarf)
		describe_program(server);
	fake_file_install(&server->file);
}

void fake_server_fini(struct fake_server *server)
{
	fake_runtime_fini(&server->runtime);
}
