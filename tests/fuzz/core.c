/* A core of any bytes, through the commands and the writer of cores. */
#include "fuzz.h"
#include "scene.h"

#include "base/file.h"
#include "commands/command.h"
#include "export/core/core_export.h"
#include "inferior/core/core.h"
#include "inferior/modules.h"

#include <sys/mman.h>

static const char *path;
static struct text *screen;

/* A fuzzer must not choose files to read. */
static bool attach(struct target *target, struct error *err)
{
	if (!core_attach(target, path, err))
		return false;
	array_each (mapping, &target->mappings)
		*mapping->source = '\0';
	return modules_add_missing(target, err);
}

static bool print(const char *text, size_t size, struct error *err)
{
	(void)err;
	text_add_bytes(screen, text, size);
	return true;
}

static void run(const struct command *command, const char *line)
{
	static const struct frontend frontend = { .attach = attach,
						  .screen.print = print };
	AUTO_TEXT struct text answer = { 0 };
	struct error err;

	screen = &answer;
	scene_check(line, command_run(&frontend, command, line, NULL, &err),
		    &answer, &err);
}

/* What we have written, we can read and know for ours. */
static void export_copy(void)
{
	CLEANUP(warnings_fini) struct warnings warnings = { 0 };
	struct error err;
	struct target *target = target_new(&warnings, &err);
	CLEANUP(snapshot_cache_fini)
	struct snapshot_cache cache = { snapshot_site_cache(target),
					.known = NULL };
	struct snapshot snapshot = { 0 };
	CLEANUP(selection_fini) struct selection all = { &snapshot, { 0 } };
	AUTO_CLOSE int fd = memfd_create("export", MFD_CLOEXEC);
	struct core_export result;
	char copy[FILE_OWN_PATH_MAX];

	EXPECT(target && fd >= 0);
	file_own_path(fd, copy);
	if (attach(target, &err) &&
	    snapshot_init(&snapshot, &cache, SNAPSHOT_STACKS, &err)) {
		for (size_t id = 1; id <= snapshot.coros.count; id++)
			EXPECT(array_add(&all.ids, id));
		if (core_export_write(&all, fd, copy, &result, &err))
			EXPECT(core_export_made(copy));
	}
	snapshot_fini(&snapshot);
	target_free(target);
}

FUZZ(core)
{
	if (size < EI_NIDENT)
		return;
	path = fuzz_file(data, size);

	/* No reader looks at this byte. */
	switch (data[EI_PAD] % 4) {
	case 0:
		run(&command_show, "--stacks");
		break;
	case 1:
		run(&command_doctor, "--json");
		break;
	case 2:
		run(&command_refs, "0x10100 --path");
		break;
	default:
		export_copy();
	}
}
