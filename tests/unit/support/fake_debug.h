/* The fake server's debug information, and the layout that it describes. */
#pragma once

#include "fake_server.h"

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

static inline uint64_t code_of(size_t function)
{
	return FAKE_CODE + function * FUNCTION_SIZE;
}

void fake_debug_add_types(struct fake_server *server);
void fake_debug_add_unwind_rules(struct fake_server *server);
