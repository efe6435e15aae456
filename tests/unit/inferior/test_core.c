/* A core that is made from a fake server by our own writer's parts. */
#include "fake_server.h"
#include "starve.h"
#include "unit.h"

#include "base/file.h"
#include "export/core/core_export.h"
#include "export/core/core_writer.h"
#include "inferior/core/core.h"
#include "inferior/debug_files.h"
#include "inferior/modules.h"

#include <sys/mman.h>

struct sample {
	int fd;
	char path[FILE_OWN_PATH_MAX];
};

static void sample_fini(struct sample *sample)
{
	close_indirect(&sample->fd);
}

static struct sample sample_new(void)
{
	struct sample sample = { .fd = memfd_create("core", MFD_CLOEXEC) };

	file_own_path(sample.fd, sample.path);
	return sample;
}

static void add_notes(struct notes *notes)
{
	const struct arch *arch = notes->target->arch;
	const struct regs *regs = &notes->target->threads.items[0].regs;
	uint8_t status[NOTE_BODY_MAX] = { 0 };
	const struct {
		uint64_t count, page, start, end, offset;
		char path[8];
	} files = { htole64(1),
		    0,
		    htole64(FAKE_CODE),
		    htole64(FAKE_CODE + FAKE_CODE_SIZE),
		    0,
		    "/absent" };

	bytes_store(status + prstatus_tid_at(arch), 4, false, 1);
	for (size_t i = 0; i < arch->prstatus.count; i++)
		if (regs_has(regs, arch->prstatus.regs[i]))
			bytes_store(status + prstatus_regs_at(arch) + 8 * i, 8,
				    false, regs->value[arch->prstatus.regs[i]]);
	notes_add(notes, "CORE", NT_PRSTATUS, status, prstatus_size_min(arch));
	notes_add(notes, "CORE", NT_FILE, &files, sizeof(files));
}

static bool add_page(void *context, uint64_t start, uint64_t end,
		     struct error *err)
{
	struct core_writer *writer = context;

	return core_writer_write(
		writer, writer->data_at + start - FAKE_MEMORY,
		fake_bytes((struct fake *)writer->target->memory, start,
			   end - start),
		end - start, err);
}

static bool write_core(const struct sample *sample)
{
	AUTO_SERVER struct fake_server server;
	struct fake *fake = &server.runtime.fake;
	struct error err;

	fake_server_init(&server,
			 (struct fake_build){ &arch_x86_64, .stripped = true });

	CLEANUP(core_writer_fini)
	struct core_writer writer = { fake->target, sample->fd, sample->path,
				      .notes.target = fake->target,
				      .data_size = FAKE_MEMORY_SIZE };
	const GElf_Phdr data = { PT_LOAD, PF_W, .p_vaddr = FAKE_MEMORY,
				 .p_filesz = FAKE_MEMORY_SIZE };
	const GElf_Phdr code = { PT_LOAD, PF_X, .p_vaddr = FAKE_CODE,
				 .p_filesz = SELFMAG };

	memcpy(writer.elf_header,
	       target_program(fake->target)->image->header.e_ident, EI_NIDENT);
	memcpy(fake->bytes, ELFMAG, SELFMAG);
	add_notes(&writer.notes);
	return array_add(&writer.segments, code) &&
	       array_add(&writer.segments, data) &&
	       core_writer_write_headers(&writer, &err) &&
	       fake->memory.each_written(&fake->memory, add_page, &writer,
					 &err);
}

/* The answer is the modules' names, and the copy's headers and notes. */
static bool export_copy(void *context, struct text *answer)
{
	const struct sample *sample = context;
	CLEANUP(sample_fini) struct sample copy = sample_new();
	CLEANUP(warnings_fini) struct warnings warnings = { 0 };
	struct error err;
	struct target *target = target_new(&warnings, &err);
	CLEANUP(snapshot_cache_fini)
	struct snapshot_cache cache = { snapshot_site_cache(target),
					.known = NULL };
	struct snapshot snapshot = { 0 };
	CLEANUP(selection_fini) struct selection chosen = { &snapshot, { 0 } };
	struct core_export result;
	char front[TARGET_BLOCK_SIZE];
	bool ok = target && core_attach(target, sample->path, &err) &&
		  modules_add_missing(target, &err) &&
		  debug_files_add(target, &err) &&
		  snapshot_init(&snapshot, &cache, 0, &err) &&
		  array_add(&chosen.ids, FAKE_SERVER_COROS) &&
		  snapshot.coros.count == FAKE_SERVER_COROS &&
		  core_export_write(&chosen, copy.fd, copy.path, &result, &err);

	if (ok)
		array_each (module, &target->modules)
			text_add(answer, module->path);
	text_add_bytes(answer, front,
		       file_read_at(copy.fd, 0, front, sizeof(front)));
	snapshot_fini(&snapshot);
	target_free(target);
	return ok && !warnings.incomplete;
}

TEST(the_export_of_a_core_admits_what_memory_has_cost_it)
{
	CLEANUP(sample_fini) struct sample sample = sample_new();

	REQUIRE(write_core(&sample));
	starve_each(export_copy, &sample);
}
