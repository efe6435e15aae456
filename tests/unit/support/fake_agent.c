#include "fake_agent.h"

#include "commands/formats.h"
#include "commands/perf/record_spe.h"

enum {
	CODE_AT = 0xb0,
	CURRENT = FAKE_MEMORY + 0x800,
	SCHEDULER = FAKE_MEMORY + 0x100,
	SYMBOLS = 8,
};

static const char code[] = "\xe8\x1b\0\0\0\x48\x8d\x15\x0b\0\0\0\xe8\x19\0\0\0"
			   "\xe8\x0a\0\0\0\x90\x48\x8b\x14\x24\xe8\x0a\0\0\0"
			   "\xb9\x03\0\0\0\xff\xc9\x75\xfc\xc3\xff\xe2";

static const struct {
	const char *name;
	uint64_t address, size;
} symbols[SYMBOLS] = {
	{ ".symtab", 0, 0 },
	{ "worker", FAKE_CODE, CODE_AT },
	{ "ping", FAKE_CODE + CODE_AT, 23 },
	{ "pong", FAKE_CODE + CODE_AT + 23, 9 },
	{ "work", FAKE_CODE + CODE_AT + 32, 10 },
	{ "_st_md_cxt_restore", FAKE_CODE + CODE_AT + 42, 2 },
	{ "_st_this_vp", SCHEDULER, 0 },
	{ "_st_this_thread", CURRENT, 0 },
};

struct program {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[3];
	Elf64_Sym symbols[SYMBOLS];
	char names[SYMBOLS][24];
	char code[CODE_AT + sizeof(code)];
};

/* A host's functions take no context. */
static struct fake_agent *current;

static struct image *make_program(void)
{
	struct program *file = malloc(sizeof(*file));

	if (!file)
		abort();
	*file = (struct program){
		.header = { { 0x7f, 'E', 'L', 'F', ELFCLASS64,
			      BYTE_ORDER == BIG_ENDIAN ? ELFDATA2MSB
						       : ELFDATA2LSB,
			      EV_CURRENT },
			    .e_machine = EM_X86_64,
			    .e_phoff = offsetof(struct program, segment),
			    .e_shoff = offsetof(struct program, sections),
			    .e_phnum = 1,
			    .e_shnum = COUNT_OF(file->sections),
			    .e_shstrndx = 2 },
		.segment = { PT_LOAD, PF_X, offsetof(struct program, code),
			     FAKE_CODE, .p_filesz = sizeof(file->code),
			     .p_memsz = sizeof(file->code) },
		.sections[1] = { .sh_type = SHT_SYMTAB,
				 .sh_offset = offsetof(struct program, symbols),
				 .sh_size = sizeof(file->symbols),
				 .sh_link = 2 },
		.sections[2] = { .sh_type = SHT_STRTAB,
				 .sh_offset = offsetof(struct program, names),
				 .sh_size = sizeof(file->names) },
	};
	memcpy(file->code + CODE_AT, code, sizeof(code));
	for (size_t i = 0; i < SYMBOLS; i++) {
		strcpy(file->names[i], symbols[i].name);
		file->symbols[i] = (Elf64_Sym){
			.st_name = i * sizeof(*file->names),
			.st_info = symbols[i].size ? STT_FUNC : STT_OBJECT,
			.st_shndx = i ? SHN_ABS : SHN_UNDEF,
			.st_value = symbols[i].address,
			.st_size = symbols[i].size,
		};
	}
	return image_from_bytes((char *)file, sizeof(*file), IGNORE_ERROR);
}

static size_t read_memory(struct memory *memory, uint64_t address, void *buffer,
			  size_t size)
{
	memory = &current->runtime.fake.memory;
	return memory->read(memory, address, buffer, size);
}

static void keep_memory(struct memory *memory)
{
	(void)memory;
}

void fake_agent_init(struct fake_agent *agent, bool big_endian)
{
	struct fake *fake = &agent->runtime.fake;

	*agent = (struct fake_agent){
		.memory = { .read = read_memory, .free = keep_memory },
		.program = make_program(),
	};
	fake_runtime_init(&agent->runtime, &arch_x86_64, big_endian, 0);
	if (!agent->program || agent->runtime.scheduler != SCHEDULER)
		abort();
	while (agent->runtime.count < FAKE_AGENT_COROS)
		fake_spawn(&agent->runtime, CORO_RUNNABLE);
	fake_put(fake, CURRENT, agent->runtime.coros[0]);
	memcpy(fake->bytes + (FAKE_AGENT_ANCHOR - FAKE_MEMORY), ANCHOR_MAGIC,
	       sizeof(ANCHOR_MAGIC));
	fake_put(fake, FAKE_AGENT_ANCHOR + offsetof(struct table_anchor, self),
		 FAKE_AGENT_ANCHOR);
	fake_put(fake, FAKE_AGENT_ANCHOR + offsetof(struct table_anchor, table),
		 FAKE_AGENT_TABLE);
}

void fake_agent_fini(struct fake_agent *agent)
{
	text_fini(&agent->spe);
	text_fini(&agent->printed);
	image_release(agent->program);
	fake_runtime_fini(&agent->runtime);
}

static bool attach(struct target *target, struct error *err)
{
	const struct target *model = current->runtime.fake.target;

	current->attach_count++;
	current->program->users++;
	target->pid = getpid();
	target->arch = model->arch;
	target->big_endian = model->big_endian;
	target->memory = &current->memory;
	if (!target_add_image(target, current->program, "program", 0, true,
			      err))
		return false;

	struct image *library = image_absent(sizeof(struct table_anchor), err);

	return library &&
	       target_add_image(target, library, "agent", FAKE_AGENT_ANCHOR,
				false, err) &&
	       (array_add(&target->threads, *model->threads.items) ||
		error_no_memory(err));
}

static bool print(const char *text, size_t size, struct error *err)
{
	text_add_bytes(&current->printed, text, size);
	return !current->printed.failed || error_no_memory(err);
}

bool fake_agent_run(struct fake_agent *agent, const struct command *command,
		    const char *line, struct error *err)
{
	static const struct frontend frontend = { .attach = attach,
						  .screen.print = print };

	current = agent;
	text_fini(&agent->printed);
	agent->printed = (struct text){ 0 };
	return command_run(&frontend, command, line, NULL, err);
}

struct recording {
	struct view view;
	struct record_report report;
	struct spe_report spe;
	struct output file;
};

static void recording_fini(struct recording *recording)
{
	record_spe_fini(&recording->spe);
	record_report_fini(&recording->report);
	view_fini(&recording->view);
	output_fini(&recording->file);
}

/* The last coroutine exits between its two, so that they are of two lives. */
static void take_stacks(struct recorder *recorder)
{
	struct collector_callbacks *callbacks = &recorder->outside.callbacks;
	uint64_t regs[64];

	for (size_t i = 0; i < COUNT_OF(regs); i++)
		regs[i] = FAKE_CODE + CODE_AT;
	for (size_t i = 0; i < 2UL * FAKE_AGENT_COROS; i++) {
		struct shape shape = { .address = current->runtime.coros[i / 2],
				       .start = FAKE_CODE };
		struct sample sample = { .pid = getpid(),
					 .period = 1,
					 .sp = shape.address - 256,
					 .regs = regs };

		if (i == 2UL * FAKE_AGENT_COROS - 1)
			callbacks->exit(callbacks, &sample, &shape);
		callbacks->sample(callbacks, &sample, 0);
	}
}

/* Coroutine N runs from the time 100 N on. */
static bool take_spe(struct spe_report *spe, struct error *err)
{
	struct aux_stream *stream = aux_streams_add(&spe->streams, 1);

	for (uint64_t n = 0; stream && n < FAKE_AGENT_COROS; n++)
		if (!array_add(&stream->marks,
			       (struct switch_mark){
				       100 * n, n, current->runtime.coros[n] }))
			return error_no_memory(err);
	if (stream)
		text_add_bytes(&stream->bytes, current->spe.data,
			       current->spe.length);
	return stream && !stream->bytes.failed ? record_spe_summarize(spe, err)
					       : error_no_memory(err);
}

static bool record(struct request *request, struct error *err)
{
	static const struct table table = { .event_count = 1,
					    .events[0].name = "made-up" };
	CLEANUP(recording_fini)
	struct recording all = {
		.report = { request, &all.view, &table,
			    .recorder.keeps_samples =
				    args_has(&request->args, "raw"),
			    .symbolizer = { SYMBOLS_DWARF,
					    .kernel.read = true } },
		.spe = { &all.report, .period = 1 },
		.file.fd = -1,
	};
	struct plan plan = { .pid = getpid(), .runtime.layout.word_size = 8 };
	enum format format = FORMAT_OWN;

	if (!format_choose(request, &format, err) ||
	    !pmu_parse_limit(request, &all.report.limit, err) ||
	    !view_init(&all.view, attach, NULL, 0, &request->warnings, err) ||
	    !recorder_init(&all.report.recorder, &all.view, &plan, err))
		return false;
	if (!current->spe.length)
		take_stacks(&all.report.recorder);
	else if (!take_spe(&all.spe, err))
		return false;
	if (!record_report_prepare(&all.report, err))
		return false;
	if (format != FORMAT_OWN)
		return format_open(request, format, &all.file, err) &&
		       format_write(&all.report.symbolizer.profile, format,
				    &all.file, err);
	return record_report_answer(&all.report,
				    current->spe.length ? &all.spe : NULL, err);
}

static const struct choice formats[] = {
	{ "text", FORMAT_OWN },
	{ "folded", FORMAT_FOLDED },
	{ 0 },
};

const struct command fake_agent_record = {
	.name = "record",
	.options =
		(const struct option[]){
			{ .name = "raw" },
			{ .name = "format", .choices = formats },
			{ 0 },
		},
	.run = record,
};
