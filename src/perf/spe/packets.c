#include "perf/spe/packets.h"

const char *const spe_field_names[SPE_FIELDS] = {
	"pc",
	"branch_target",
	"virtual_address",
	"physical_address",
	"latency",
	"issue_latency",
	"translation_latency",
	"events",
	"data_source",
	"context",
	"timestamp",
};

const char *const spe_event_names[SPE_EVENT_BITS] = {
	"exception",
	"retired",
	"l1d_access",
	"l1d_miss",
	"tlb_access",
	"tlb_walk",
	"not_taken",
	"mispredicted",
	"llc_access",
	"llc_miss",
	"remote_access",
	"misaligned",
	[17] = "partial_predicate",
	"empty_predicate",
};

/* Packet headers. Bits 5 and 4 give the log2 of the size of a payload. */
enum {
	PADDING = 0x00,
	END = 0x01,
	EXTENDED = 0x20, /* and two more bits of the next header's index */
	FIRST_WITH_PAYLOAD = 0x40,
	EVENTS = 0x42,
	DATA_SOURCE = 0x43,
	OPERATION = 0x48, /* and two bits of class */
	CONTEXT = 0x64,	  /* and two bits of index */
	TIMESTAMP = 0x71,
	COUNTER = 0x98, /* and three bits of index */
	ADDRESS = 0xb0, /* and three bits of index */
	SIZE_BITS = 0x30,
};

enum {
	ADDRESS_BYTES = 7, /* the eighth has a tag, or the exception level */
	LEVEL_AT = 61,
};

/* False if FIELD is already set: then the end of a record was lost. */
static bool set_field(struct spe_record *record, enum spe_field field,
		      uint64_t value)
{
	bool is_first = !spe_has(record, field);

	record->present |= 1U << field;
	record->fields[field] = value;
	return is_first;
}

static bool set_address(struct spe_record *record, enum spe_field field,
			uint64_t payload)
{
	if (field == SPE_PC)
		record->in_kernel = payload >> LEVEL_AT & 3;
	return set_field(
		record, field,
		field == SPE_PHYSICAL_ADDRESS
			? payload << 8 >> 8
			: (uint64_t)bytes_sign_extend(payload, ADDRESS_BYTES));
}

static const char *name_operation(unsigned class, uint64_t payload)
{
	const char *const names[] = { "other", payload & 1 ? "store" : "load",
				      "branch", NULL };

	return names[class];
}

/*
 * Return false if the packet is invalid. Later versions of SPE add packets and
 * indexes, so unknown ones are skipped. A timestamp or a data source with its
 * top bit set is taken as damage.
 */
static bool take_payload(struct spe_record *record, unsigned header,
			 unsigned index, uint64_t payload)
{
	if ((header & ~7) == ADDRESS && index <= SPE_PHYSICAL_ADDRESS)
		return set_address(record, index, payload);
	if ((header & ~7) == COUNTER && SPE_LATENCY + index < SPE_EVENTS)
		return set_field(record, SPE_LATENCY + index, payload);
	if ((header & ~SIZE_BITS) == EVENTS)
		return set_field(record, SPE_EVENTS, payload);
	if ((header & ~SIZE_BITS) == DATA_SOURCE)
		return set_field(record, SPE_DATA_SOURCE, payload) &&
		       payload <= INT64_MAX;
	if (header == TIMESTAMP)
		return set_field(record, SPE_TIMESTAMP, payload) &&
		       payload <= INT64_MAX;
	if ((header & ~3) == CONTEXT)
		set_field(record, SPE_CONTEXT, payload);
	if ((header & ~3) == OPERATION)
		record->operation = name_operation(header & 3, payload);
	return true;
}

/* Read to the end of a record, and return whether it is valid. */
static bool take_record(struct cursor *from, struct spe_record *out)
{
	bool valid = true;

	*out = (struct spe_record){ 0 };
	while (!spe_has(out, SPE_TIMESTAMP)) {
		unsigned header = cursor_uint(from, 1);
		unsigned index = 0;

		if ((header & ~3) == EXTENDED) {
			index = (header & 3) << 3;
			header = cursor_uint(from, 1);
		}
		if (header == END || from->failed)
			break;
		if (header < FIRST_WITH_PAYLOAD)
			valid &= header == PADDING;
		else
			valid &= take_payload(
				out, header, index | (header & 7),
				cursor_uint(from, 1 << (header >> 4 & 3)));
	}
	return valid && !from->failed && spe_has(out, SPE_PC);
}

bool spe_next(struct cursor *from, struct spe_record *out, uint64_t *damaged)
{
	for (;; ++*damaged) {
		while (cursor_more(from) && *from->at == PADDING)
			from->at++;
		if (!cursor_more(from))
			return false;
		if (take_record(from, out))
			return true;
	}
}
