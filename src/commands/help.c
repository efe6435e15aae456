#include "commands/help.h"

enum {
	HELP_COLUMN = 22,
	WIDTH = 80,
};

static void write_option(const struct option *option, bool brief,
			 struct text *out)
{
	if (brief && option->letter)
		text_printf(out, "-%c", option->letter);
	else if (option->letter)
		text_printf(out, "-%c, --%s", option->letter, option->name);
	else
		text_printf(out, "--%s", option->name);
	text_add(out, option_takes_value(option) ? " " : "");
	option_write_value(option, out);
}

void help_write_usage(const struct command *command, struct text *out)
{
	const struct option *lists[] = { command->options, common_options };
	size_t line = out->length;

	text_printf(out, "Usage: %s", command->name);
	if (command->operands)
		text_printf(out, " %s", command->operands);
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (const struct option *at = lists[i]; at && at->name; at++) {
			if (string_is(at->name, "help"))
				continue;

			AUTO_TEXT struct text word = { 0 };

			write_option(at, true, &word);
			if (out->length - line + word.length + 3 > WIDTH) {
				text_add(out, "\n");
				line = out->length;
				text_add(out, "      ");
			}
			text_printf(out, " [%s]", text_string(&word));
		}
	if (command->trailer)
		text_printf(out, "\n       -- %s", command->trailer);
}

void help_write_options(const struct option *options, struct text *out)
{
	for (const struct option *at = options; at && at->name; at++) {
		size_t start = out->length;

		text_add(out, "  ");
		write_option(at, false, out);
		if (out->length - start + 2 > HELP_COLUMN) {
			text_add(out, "\n");
			start = out->length;
		}
		text_printf(out, "%*s%s\n",
			    HELP_COLUMN - (int)(out->length - start), "",
			    at->help);
	}
}

void help_write(const struct command *command, struct text *out)
{
	text_printf(out, "%s\n", command->summary);
	help_write_usage(command, out);
	text_printf(out, "\n\n%s\n\nOptions:\n", command->description);
	help_write_options(command->options, out);
	help_write_options(common_options, out);
}

void help_write_summary(const struct command *command, struct text *out)
{
	text_printf(out, "  %-20s%s\n", command->name, command->summary);
}

void help_write_commands(bool in_debugger, struct text *out)
{
	for (const struct command *const *at = commands; *at; at++)
		if (in_debugger || !(*at)->needs_debugger)
			help_write_summary(*at, out);
}
