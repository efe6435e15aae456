#include "command/help.h"

enum {
	HELP_COLUMN = 18
};

static void write_option(const struct option *option, struct text *out)
{
	text_printf(out, "--%s%s%s", option->name, option->value ? " " : "",
		    option->value ? option->value : "");
}

void help_write_usage(const struct command *command, struct text *out)
{
	const struct option *lists[] = { command->options, common_options };

	text_printf(out, "Usage: %s", command->name);
	if (command->operands)
		text_printf(out, " %s", command->operands);
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (const struct option *at = lists[i]; at && at->name; at++) {
			if (string_is(at->name, "help"))
				continue;
			text_add(out, " [");
			write_option(at, out);
			text_add(out, "]");
		}
}

static void list_options(const struct option *options, struct text *out)
{
	for (const struct option *at = options; at && at->name; at++) {
		size_t start = out->length;

		text_add(out, "  ");
		write_option(at, out);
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
	list_options(command->options, out);
	list_options(common_options, out);
}
