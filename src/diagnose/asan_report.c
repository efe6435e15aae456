#include "diagnose/asan_report.h"

#include "inferior/scan/scan.h"

enum { REPORT_MAX = 1 << 14 };

struct report_search {
	struct scan scan;
	struct target_window in_hand;
	struct text *longest;
};

/* Parts of it are in several buffers, and the whole in one. */
static void find_report(struct scan *scan)
{
	static const char heading[] = "ERROR: AddressSanitizer: ";
	struct report_search *search = (struct report_search *)scan;
	const uint8_t *bytes = search->in_hand.bytes;
	const uint8_t *end = bytes + search->in_hand.size;
	char text[REPORT_MAX];

	for (const uint8_t *at = bytes;
	     (at = memmem(at, end - at, heading, strlen(heading)));) {
		target_read_string(scan->target,
				   search->in_hand.address + (at - bytes), text,
				   sizeof(text));

		char *shadow = strstr(text, "Shadow bytes");

		if (shadow)
			*shadow = '\0';
		if (text[strlen(heading)] != '%' &&
		    strlen(text) > search->longest->length) {
			text_clear(search->longest);
			text_add(search->longest, text);
		}

		/* A client may have sent any number of headings. */
		size_t left = end - at;

		at += strnlen(text, left - 1) ?: 1;
	}
}

bool asan_report_find(struct target *target, struct text *out,
		      struct error *err)
{
	struct report_search search = {
		.scan = { target, .window = &search.in_hand,
			  .leave = find_report },
		.longest = out,
	};

	return scan_memory(&search.scan, err) &&
	       (!out->failed || error_no_memory(err));
}
