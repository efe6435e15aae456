#include "fake_debug.h"

#include <dwarf.h>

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

void fake_debug_add_types(struct fake_server *server)
{
	describe(server, (struct fake_die){ DW_TAG_compile_unit, "sched.c",
					    FAKE_CODE_SIZE, .code = FAKE_CODE,
					    .has_children = true });
	describe_runtime(server);
	describe_srs(server);
	describe(server, (struct fake_die){ 0 });
}

/* A CIE with the one rule that all code has, and an FDE. */
void fake_debug_add_unwind_rules(struct fake_server *server)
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
