#include "trace/code.h"

#include "base/util.h"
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

/* libipt keeps what it has decoded only of code that it maps from a file. */
static bool add_segment(struct code *code, const uint8_t *bytes, size_t size,
			uint64_t address, struct error *err)
{
	if (++code->segment_count > SEGMENTS_MAX ||
	    size > CODE_SIZE_MAX - code->size)
		return error_set(
			err,
			"with it there is more than 1 GiB of code, or "
			"more than %d segments, which is past the limit",
			SEGMENTS_MAX);
	if (!file_write(code->fd, bytes, size))
		return error_set(err, "cannot copy it: %m");

	int id = pt_iscache_add_file(code->cache, code->path, code->size, size,
				     address);
	int status = id < 0 ? id
			    : pt_image_add_cached(code->image, code->cache, id,
						  NULL);

	code->size += size;
	return status >= 0 || error_set(err, "libipt cannot take it: %s",
					pt_errstr(pt_errcode(status)));
}

static bool add_module(struct code *code, const struct module *module,
		       struct error *err)
{
	struct image *image = module->image;
	GElf_Phdr segment;

	for (int i = 0; image->elf && gelf_getphdr(image->elf, i, &segment);
	     i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;

		const uint8_t *bytes =
			image_bytes(image, segment.p_vaddr, segment.p_filesz);

		if (bytes && !add_segment(code, bytes, segment.p_filesz,
					  segment.p_vaddr + module->bias, err))
			return error_wrap(err, "the code of %s", module->path);
	}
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

	code->fd = file_in_memory("", 0, code->path, err);
	if (code->fd < 0)
		return false;

	/* Otherwise it forgets a module each time that the trace leaves it. */
	pt_iscache_set_limit(code->cache, UINT64_MAX);
	array_each (module, &target->modules)
		if (!add_module(code, module, err))
			return false;
	return true;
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
