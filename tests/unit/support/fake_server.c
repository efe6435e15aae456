#include "fake_server.h"

#include "fake_debug.h"

#include "coro/coro.h"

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
	uint64_t base = coro_frames_base(&(struct coro){ .address = coro });
	uint64_t sp = call(server, call(server, base, CREATE), TRAMPOLINE);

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
	fake_debug_add_unwind_rules(server);
	if (!build.stripped && !build.no_dwarf)
		fake_debug_add_types(server);
	fake_file_install(&server->file);
}

void fake_server_fini(struct fake_server *server)
{
	fake_runtime_fini(&server->runtime);
}
