/*
 * Steps a process with one thread, and runs commands on it between
 * instructions, much faster than a debugger could: stepper PID.
 *
 * It answers each line of its input:
 *   next VISITS GAP	Step to an instruction of the program that has been
 *			chosen less than VISITS times, or else GAP times.
 *			The answer is the pc.
 *   COMMAND ARGUMENTS	The command's answer, and a line with a dot.
 */
#include "commands/command.h"
#include "inferior/live/process.h"
#include "inferior/modules.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static int pid;

static bool attach(struct target *target, struct error *err)
{
	return process_attach(target, pid, err) &&
	       modules_add_missing(target, err);
}

static bool print(const char *text, size_t size, struct error *err)
{
	return fwrite(text, 1, size, stdout) == size ||
	       error_set(err, "cannot print");
}

static void request_stop(int request)
{
	int status;

	if (ptrace(request, pid, NULL, NULL) != 0 ||
	    waitpid(pid, &status, 0) != pid || !WIFSTOPPED(status) ||
	    WSTOPSIG(status) != SIGTRAP)
		errx(EXIT_FAILURE, "process %d has not stopped as asked", pid);
}

static uint64_t step(const struct target *target, unsigned visits, unsigned gap)
{
	static uint8_t chosen[1 << 20]; /* by offset in the program */
	const struct module *program = target_program(target);
	struct os_thread thread = { .tid = pid };

	while (gap--) {
		request_stop(PTRACE_SINGLESTEP);
		process_read_registers(target, &thread);

		uint64_t offset = thread.regs.value[REG_PC] - program->start;

		if (offset < sizeof(chosen) && chosen[offset] < visits) {
			chosen[offset]++;
			break;
		}
	}
	return thread.regs.value[REG_PC];
}

int main(int argc, char **argv)
{
	const struct frontend frontend = { .attach = attach,
					   .screen.print = print };
	struct warnings warnings = { 0 };
	struct error err;
	struct target *target = target_new(&warnings, &err);
	char line[256];

	pid = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
	if (ptrace(PTRACE_SEIZE, pid, NULL, NULL) != 0)
		errx(EXIT_FAILURE, "cannot attach to process %d", pid);
	request_stop(PTRACE_INTERRUPT);
	if (!target || !attach(target, &err))
		errx(EXIT_FAILURE, "%s", err.text);
	puts("attached");
	while (fflush(stdout) == 0 && fgets(line, sizeof(line), stdin)) {
		char *rest = line;
		const struct command *command =
			command_find(strsep(&rest, " "));

		if (command) {
			if (!command_run(&frontend, command,
					 strsep(&rest, "\n"), NULL, &err))
				errx(EXIT_FAILURE, "%s", err.text);
			puts(".");
			continue;
		}

		unsigned visits = strtoul(rest, &rest, 10);

		printf("%" PRIu64 "\n",
		       step(target, visits, strtoul(rest, NULL, 10)));
	}
	return EXIT_SUCCESS;
}
