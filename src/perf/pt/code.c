#include "perf/pt/code.h"

#include "config.h"

#ifdef HAVE_LIBIPT
#include <intel-pt.h>

/* A saved trace may name one large file any number of times. */
enum {
	CODE_SIZE_MAX = 1 << 30,
	SEGMENTS_MAX = 1 << 13,
};

bool code_check_library(struct error *err)
{
	(void)err;
	return true;
}

struct segment {
	uint64_t address;
	size_t offset, size; /* in the file */
};

struct segments {
	ARRAY(struct segment) list;
	size_t size;
};

static void segments_fini(struct segments *segments)
{
	array_fini(&segments->list);
}

static bool copy_module(int fd, const struct module *module,
			struct segments *segments, struct error *err)
{
	struct image *image = module->image;
	GElf_Phdr header;

	for (int i = 0; image->elf && gelf_getphdr(image->elf, i, &header);
	     i++) {
		struct segment segment = { header.p_vaddr + module->bias,
					   segments->size, header.p_filesz };
		const uint8_t *bytes =
			header.p_type == PT_LOAD && (header.p_flags & PF_X)
				? image_bytes(image, header.p_vaddr,
					      segment.size)
				: NULL;

		if (!bytes)
			continue;
		if (segments->list.count == SEGMENTS_MAX ||
		    segment.size > CODE_SIZE_MAX - segments->size)
			return error_set(
				err,
				"the limit for all code is 1 GiB, in %d segments",
				SEGMENTS_MAX);
		if (!file_write(fd, bytes, segment.size))
			return error_set(err, "cannot copy it: %m");
		if (!array_add(&segments->list, segment))
			return error_no_memory(err);
		segments->size += segment.size;
	}
	return true;
}

static bool add_segment(struct code *code, const struct segment *segment,
			struct error *err)
{
	int id = pt_iscache_add_file(code->cache, code->path, segment->offset,
				     segment->size, segment->address);
	int status = id < 0 ? id
			    : pt_image_add_cached(code->image, code->cache, id,
						  NULL);

	return status >= 0 ||
	       error_set(err, "libipt cannot take the code at %#" PRIx64 ": %s",
			 segment->address, pt_errstr(pt_errcode(status)));
}

/*
 * libipt caches decoded blocks only for code that it maps from a file. That
 * file must not change afterwards, so write all of it first.
 */
static bool add_modules(struct code *code, const struct target *target,
			struct error *err)
{
	CLEANUP(segments_fini) struct segments segments = { 0 };

	code->fd = file_in_memory("", 0, code->path, err);
	if (code->fd < 0)
		return false;
	array_each (module, &target->modules)
		if (!copy_module(code->fd, module, &segments, err))
			return error_wrap(err, "the code of %s", module->path);
	array_each (segment, &segments.list)
		if (!add_segment(code, segment, err))
			return false;
	return true;
}

bool code_init(struct code *code, const struct target *target,
	       struct error *err)
{
	code->functions.target = target;
	code->image = pt_image_alloc(NULL);
	code->cache = pt_iscache_alloc(NULL);
	if (!code->image || !code->cache)
		return error_no_memory(err);

	/*
	 * Otherwise libipt drops its cache whenever the trace leaves a module.
	 */
	pt_iscache_set_limit(code->cache, UINT64_MAX);
	return add_modules(code, target, err);
}

void code_fini(struct code *code)
{
	pt_image_free(code->image);
	pt_iscache_free(code->cache);
	if (*code->path)
		close(code->fd);
	functions_fini(&code->functions);
}
#else
bool code_check_library(struct error *err)
{
	return error_set(err, "this build has no libipt; on x86, install "
			      "libipt-dev or libipt-devel and build again");
}

bool code_init(struct code *code, const struct target *target,
	       struct error *err)
{
	(void)code, (void)target;
	return code_check_library(err);
}

void code_fini(struct code *code)
{
	(void)code;
}
#endif
