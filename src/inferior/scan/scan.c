#include "inferior/scan/scan.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/ordered_jobs.h"
#include "base/progress.h"
#include "inferior/scan/follow_pointers.h"

enum {
	PAGE = TARGET_BLOCK_SIZE,
	JOB_SIZE = 1 << 18, /* it stays in the processor's cache */
	JOB_PIECES = JOB_SIZE / PAGE,
	JOB_PARTS = 3 * JOB_PIECES, /* unreadable pages split the pieces */
	JOB_BLOCKS = JOB_SIZE / (WORD_FILTER_BLOCK * 4) + JOB_PARTS,
	BATCH_JOBS = 1024,
	QUICK_NS = 900000000,
};

/* What one thread has read, and which of those words the filter matched. */
struct buffer {
	_Alignas(64) uint8_t bytes[JOB_SIZE];
	struct target_window parts[JOB_PARTS];
	size_t part_count;
	uint64_t masks[JOB_BLOCKS];
};

struct job {
	size_t first, count; /* of the pass's pieces */
	size_t size;
};

struct pass {
	struct target *target;
	struct scan *scan;
	struct word_filter filter; /* for it and its companion */
	word_filter_kernel *kernel;
	struct buffer *buffers;
	struct error *err;

	ARRAY(struct target_window) pieces; /* still to be read */
	ARRAY(struct job) jobs;

	struct progress progress;
	uint64_t done, total; /* bytes; TOTAL is 0 until it is needed */
};

static bool pass_init(struct pass *pass, struct scan *scan, struct error *err)
{
	struct target *target = scan->target;
	bool usual = target->arch->word_size == 8 && !target->big_endian;

	*pass = (struct pass){
		.target = target,
		.scan = scan,
		.filter = scan->filter,
		.kernel = usual ? word_filter_vectorised() : NULL,
		.buffers = aligned_alloc(_Alignof(struct buffer),
					 ORDERED_JOBS_THREADS_MAX *
						 sizeof(struct buffer)),
		.err = err,
		.progress = progress_start("Searching"),
	};
	return pass->buffers || error_no_memory(err);
}

static void pass_fini(struct pass *pass)
{
	progress_fini(&pass->progress);
	free(pass->buffers);
	array_fini(&pass->pieces);
	array_fini(&pass->jobs);
}

/* Fill MASKS with one mask for each block of PART, and return their end. */
static uint64_t *filter_part(const struct pass *pass,
			     const struct target_window *part, uint64_t *masks)
{
	size_t word = pass->target->arch->word_size;
	size_t block = WORD_FILTER_BLOCK * word;
	size_t whole = pass->kernel ? part->size / block : 0;

	if (whole)
		pass->kernel(&pass->filter, part->address, part->bytes, whole,
			     masks);
	masks += whole;
	for (size_t at = whole * block; at < part->size; at += block) {
		size_t left = part->size - at;

		*masks++ = word_filter_portable(
			&pass->filter, part->address + at, part->bytes + at,
			left < block ? left / word : WORD_FILTER_BLOCK, word,
			pass->target->big_endian);
	}
	return masks;
}

static bool visit_hits(struct scan *scan, const struct target_window *part,
		       const uint64_t *masks, struct error *err)
{
	size_t word = scan->target->arch->word_size;

	for (size_t at = 0; scan->visit && at < part->size;
	     at += WORD_FILTER_BLOCK * word)
		for (uint64_t bits = *masks++; bits && !scan->done;
		     bits &= bits - 1) {
			size_t skip = at + __builtin_ctzll(bits) * word;
			struct scan_hit hit = {
				part->address + skip,
				target_word(scan->target, part->bytes + skip)
			};

			if (word_filter_matches(&scan->filter, hit.address,
						hit.value) &&
			    !scan->visit(scan, hit, err))
				return false;
		}
	if (scan->leave && !scan->done)
		scan->leave(scan);
	return true;
}

static bool deliver_to(struct scan *scan, const struct target_window *part,
		       const uint64_t *masks, struct error *err)
{
	if (scan->window)
		*scan->window = *part;

	bool ok = visit_hits(scan, part, masks, err);

	if (scan->window)
		*scan->window = (struct target_window){ 0 };
	return ok;
}

/* This and its callers also return false once the scan is done. */
static bool deliver(struct pass *pass, const struct target_window *part,
		    const uint64_t *masks)
{
	return deliver_to(pass->scan, part, masks, pass->err) &&
	       !pass->scan->done &&
	       (!pass->scan->companion ||
		deliver_to(pass->scan->companion, part, masks, pass->err));
}

static void prepare(void *context, unsigned thread, size_t number)
{
	const struct pass *pass = context;
	const struct job job = pass->jobs.items[number];
	struct memory *memory = pass->target->memory;
	struct buffer *buffer = &pass->buffers[thread];
	uint64_t *masks = buffer->masks;
	uint8_t *room = buffer->bytes;

	buffer->part_count = 0;
	for (size_t i = 0; i < job.count; i++) {
		const struct target_window *piece =
			&pass->pieces.items[job.first + i];

		for (size_t at = 0; at < piece->size;
		     at += PAGE - (piece->address + at) % PAGE) {
			struct target_window part = { piece->address + at,
						      .bytes = room };

			part.size = memory->read(memory, part.address, room,
						 piece->size - at);
			part.size -= part.size % pass->target->arch->word_size;
			if (part.size)
				buffer->parts[buffer->part_count++] = part;
			if (pass->scan->visit)
				masks = filter_part(pass, &part, masks);
			room += part.size;
			at += part.size;
		}
	}
}

static bool add_to_total(void *context, uint64_t start, uint64_t end,
			 struct error *err)
{
	((struct pass *)context)->total += end - start;
	return interrupt_check(err);
}

/* Finding the total walks all the ranges, so a quick pass does not do it. */
static void show_progress(struct pass *pass)
{
	struct memory *memory = pass->target->memory;

	if (clock_now() - pass->progress.started < QUICK_NS)
		return;
	if (!pass->total && memory->each_written && isatty(STDERR_FILENO))
		memory->each_written(memory, add_to_total, pass, IGNORE_ERROR);
	progress_show(&pass->progress, pass->done, pass->total);
}

static bool finish(void *context, unsigned thread, size_t number)
{
	struct pass *pass = context;
	const struct buffer *buffer = &pass->buffers[thread];
	const uint64_t *masks = buffer->masks;
	size_t block =
		(size_t)WORD_FILTER_BLOCK * pass->target->arch->word_size;

	for (size_t i = 0; i < buffer->part_count; i++) {
		if (!deliver(pass, &buffer->parts[i], masks))
			return false;
		masks += (buffer->parts[i].size + block - 1) / block;
	}
	pass->done += pass->jobs.items[number].size;
	show_progress(pass);
	return interrupt_check(pass->err);
}

/* A remote target is read through GDB, so only on GDB's thread. */
static bool run_jobs(struct pass *pass)
{
	const struct ordered_jobs jobs = {
		pass, prepare, finish, pass->target->kind == TARGET_REMOTE
	};
	bool ok = ordered_jobs_run(&jobs, pass->jobs.count);

	pass->jobs.count = pass->pieces.count = 0;
	return ok;
}

static bool add_range(void *context, uint64_t start, uint64_t end,
		      struct error *err)
{
	struct pass *pass = context;
	uint64_t word = pass->target->arch->word_size;

	for (uint64_t at = start + -start % word; at >= start && at < end;) {
		struct target_window piece = { at, .size = end - at < JOB_SIZE
								   ? end - at
								   : JOB_SIZE };
		struct job *job =
			pass->jobs.count ? array_last(&pass->jobs) : NULL;

		if (!job || job->count == JOB_PIECES ||
		    job->size + piece.size > JOB_SIZE) {
			if (pass->jobs.count == BATCH_JOBS && !run_jobs(pass))
				return false;
			if (!array_add(&pass->jobs,
				       (struct job){
					       .first = pass->pieces.count }))
				return error_no_memory(err);
			job = array_last(&pass->jobs);
		}
		if (!array_add(&pass->pieces, piece))
			return error_no_memory(err);
		job->count++;
		job->size += piece.size;
		at += piece.size;
	}
	return true;
}

static bool scan_page(void *context, uint64_t address, const uint8_t *bytes,
		      struct error *err)
{
	struct pass *pass = context;
	const struct target_window page = { address, PAGE, bytes };

	filter_part(pass, &page, pass->buffers->masks);
	return interrupt_check(err) &&
	       deliver(pass, &page, pass->buffers->masks);
}

bool scan_memory(struct scan *scan, struct error *err)
{
	struct target *target = scan->target;
	struct memory *memory = target->memory;
	CLEANUP(pass_fini) struct pass pass;

	if (!pass_init(&pass, scan, err))
		return false;
	if (scan->companion) {
		memcpy(pass.filter.ranges, scan->companion->filter.ranges,
		       sizeof(pass.filter.ranges));
		scan->companion->was_companion = true;
	}

	bool ok =
		memory->each_written
			? memory->each_written(memory, add_range, &pass, err) &&
				  run_jobs(&pass)
			: follow_pointers_pages(target, scan_page, &pass, err);

	/* The companion's owner may not hear of the error. */
	if (!ok && scan->companion)
		warnings_add_damage(target->warnings,
				    "the search of memory ended early");
	return ok || scan->done;
}

bool scan_span(struct scan *scan, uint64_t start, uint64_t end,
	       struct error *err)
{
	CLEANUP(pass_fini) struct pass pass;

	return pass_init(&pass, scan, err) &&
	       ((add_range(&pass, start, end, err) && run_jobs(&pass)) ||
		scan->done);
}
