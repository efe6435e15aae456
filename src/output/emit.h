/*
 * A structured answer as a stream of values, which becomes JSON or Scheme
 * data. KEY is NULL for the answer itself and for the items of an array.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum emit_type {
	EMIT_OBJECT,
	EMIT_ARRAY,
	EMIT_END, /* of the innermost object or array */
	EMIT_NULL,
	EMIT_BOOL,
	EMIT_INTEGER,
	EMIT_REAL,
	EMIT_ADDRESS,
	EMIT_STRING,
};

enum { EMIT_DEPTH_MAX = 16 };

struct emit_value {
	enum emit_type type;
	uint64_t number;
	double real;
	const char *string;
};

/* Each kind of emitter embeds this as its first member. */
struct emitter {
	void (*put)(struct emitter *emitter, const char *key,
		    struct emit_value value);
};

static inline void emit(struct emitter *to, const char *key,
			enum emit_type type, uint64_t number)
{
	to->put(to, key, (struct emit_value){ .type = type, .number = number });
}

static inline void emit_object(struct emitter *to, const char *key)
{
	emit(to, key, EMIT_OBJECT, 0);
}

static inline void emit_array(struct emitter *to, const char *key)
{
	emit(to, key, EMIT_ARRAY, 0);
}

static inline void emit_end(struct emitter *to)
{
	emit(to, 0, EMIT_END, 0);
}

#define emit_null(to, key) emit(to, key, EMIT_NULL, 0)
#define emit_bool(to, key, value) emit(to, key, EMIT_BOOL, value)
#define emit_integer(to, key, value) emit(to, key, EMIT_INTEGER, value)
#define emit_address(to, key, value) emit(to, key, EMIT_ADDRESS, value)

/* Each gives null unless the value is KNOWN. */
#define emit_bool_if(to, key, known, value)                                    \
	emit(to, key, (known) ? EMIT_BOOL : EMIT_NULL, value)
#define emit_integer_if(to, key, known, value)                                 \
	emit(to, key, (known) ? EMIT_INTEGER : EMIT_NULL, value)
#define emit_address_if(to, key, known, value)                                 \
	emit(to, key, (known) ? EMIT_ADDRESS : EMIT_NULL, value)

/* Each gives null for 0, which stands for unknown. */
#define emit_known_integer(to, key, value)                                     \
	emit_integer_if(to, key, value, value)
#define emit_known_address(to, key, value)                                     \
	emit_address_if(to, key, value, value)

/* NULL gives null. */
static inline void emit_string(struct emitter *to, const char *key,
			       const char *string)
{
	to->put(to, key,
		(struct emit_value){ .type = string ? EMIT_STRING : EMIT_NULL,
				     .string = string });
}

/* An infinity or a NaN gives null. */
static inline void emit_real(struct emitter *to, const char *key, double real)
{
	to->put(to, key,
		(struct emit_value){ .type = __builtin_isfinite(real)
						     ? EMIT_REAL
						     : EMIT_NULL,
				     .real = real });
}
