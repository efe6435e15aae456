/*
 * A flame graph. Each box is an <svg> of its own, which clips its label, and
 * is placed in percent, so that the script can fit the picture to the window.
 */
#include "export/profile/flame.h"
#include "export/profile/svg_assets.h"

/* In pixels. */
enum {
	WIDTH = 1200,
	HEADER = 68,
	ROW = 18,
	FOOTER = 34,
	LABEL_MIN = 20,
};

/* PRINTABLE is valid UTF-8 without controls. */
static void add_xml(struct text *out, const char *printable)
{
	static const char *const escapes[][2] = {
		{ "&", "&amp;" },
		{ "<", "&lt;" },
		{ ">", "&gt;" },
		/* XML has no way to write U+FFFE and U+FFFF. */
		{ "\xef\xbf\xbe", "&#xfffd;" },
		{ "\xef\xbf\xbf", "&#xfffd;" },
	};

	for (const char *at = printable; *at;) {
		size_t plain = strcspn(at + 1, "&<>\xef") + 1;

		for (size_t i = 0; i < COUNT_OF(escapes); i++) {
			if (!string_starts(at, escapes[i][0]))
				continue;
			text_add(out, escapes[i][1]);
			at += strlen(escapes[i][0]);
			plain = 0;
			break;
		}
		text_add_bytes(out, at, plain);
		at += plain;
	}
}

static void add_escaped(struct text *out, const char *string)
{
	AUTO_TEXT struct text printable = { 0 };

	text_add_printable(&printable, string);
	add_xml(out, text_string(&printable));
}

static void add_count(struct text *out, const struct profile *profile,
		      uint64_t count)
{
	text_printf(out, "%" PRIu64 " ", count);
	add_escaped(out, profile->counted ?: "sample");
	text_add(out, plural(count));
}

/* A name has the same colour in every graph: warm, or blue in the kernel. */
static unsigned colour_of(const struct profile *profile,
			  const struct flame_box *box)
{
	uint64_t hash = 0;

	if (box->row <= (profile->kind_count > 1))
		return 0xddd5c9;
	for (const char *at = box->name; *at; at++)
		hash = hash_mix(hash ^ (unsigned char)*at);

	unsigned hue = hash % 90;
	unsigned tint = (hash >> 16) % 40;

	if (strstr(box->name, PATH_KERNEL_MARK))
		return (120 + tint) << 16 | (180 + hue / 2) << 8 | 235;
	return 250 << 16 | (130 + hue) << 8 | (80 + tint);
}

static void write_box(const struct profile *profile, const struct flame *flame,
		      const struct flame_box *box, struct text *out)
{
	double percent = 100 / (double)flame->paths.total;
	double share = percent * (double)box->count;

	text_printf(out, "<svg data-box=\"%u %" PRIu64 " %" PRIu64 "\"",
		    box->row, box->start, box->count);
	if (share * WIDTH >= 100 * LABEL_MIN)
		text_add(out, " class=\"wide\"");
	text_add_real(out, " x=\"%.4f%%\"", percent * (double)box->start);
	text_add_real(out, " width=\"%.4f%%\"", share);
	text_printf(out, " y=\"%u\" height=\"%d\"><title>",
		    (flame->rows - 1 - box->row) * ROW, ROW);
	add_xml(out, box->name);
	text_add(out, " (");
	add_count(out, profile, box->count);
	text_add_real(out, ", %.2f%%)</title>", share);
	text_printf(out,
		    "<rect width=\"100%%\" height=\"100%%\" rx=\"3\" "
		    "fill=\"#%06x\"/><text x=\"4\" y=\"13\">",
		    colour_of(profile, box));
	add_xml(out, box->name);
	text_add(out, "</text></svg>\n");
}

static void write_totals(const struct profile *profile,
			 const struct flame *flame, struct text *out)
{
	add_count(out, profile, flame->paths.total);
	for (unsigned i = 0; !profile->counted && i < profile->kind_count;
	     i++) {
		text_add(out, i ? ", " : " of ");
		add_escaped(out, profile->kinds[i].name);
	}
	if (profile->duration_ns)
		text_add_real(out, " in %.2f s",
			      (double)profile->duration_ns / 1e9);
	text_add(out, ".");
	if (flame->deepest > FLAME_ROWS_MAX)
		text_printf(out,
			    " Stacks are up to %zu frames deep; only the "
			    "outermost %d are drawn.",
			    flame->deepest, FLAME_ROWS_MAX);
	if (flame->min_count > 1) {
		text_add(out, " Boxes of fewer than ");
		add_count(out, profile, flame->min_count);
		text_add(out, " are left out.");
	}
}

static void write_header(const struct profile *profile,
			 const struct flame *flame, unsigned height,
			 struct text *out)
{
	text_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
		"height=\"%u\" viewBox=\"0 0 %d %u\">\n"
		"<style>\n%s</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fdfbf7\"/>\n"
		"<text id=\"title\" x=\"1%%\" y=\"28\">",
		WIDTH, height, WIDTH, height, svg_style);
	add_escaped(out, profile->title ?: "Flame graph");
	text_add(out, "</text>\n<text class=\"note\" x=\"1%\" y=\"50\">");
	write_totals(profile, flame, out);
	text_add(out, "</text>\n");
}

/* The search field and the status line stay hidden unless the script runs. */
static void write_controls(unsigned height, struct text *out)
{
	text_printf(
		out,
		"<g id=\"tools\" display=\"none\">\n"
		"<foreignObject x=\"79%%\" y=\"8\" width=\"20%%\" "
		"height=\"30\"><input xmlns=\"http://www.w3.org/1999/xhtml\" "
		"id=\"search\" type=\"search\" placeholder=\"Search by regular "
		"expression\"/></foreignObject>\n"
		"<text id=\"matched\" class=\"note end\" x=\"99%%\" "
		"y=\"50\"/>\n"
		"<text id=\"status\" class=\"note\" x=\"1%%\" y=\"%u\"/>\n"
		"</g>\n<script><![CDATA[\n%s]]></script>\n",
		height - 12, svg_script);
}

void profile_write_svg(const struct profile *profile, struct text *out)
{
	CLEANUP(flame_fini) struct flame flame;

	flame_init(&flame, profile);

	unsigned height = HEADER + flame.rows * ROW + FOOTER;

	write_header(profile, &flame, height, out);
	if (flame.rows) {
		text_printf(
			out,
			"<svg id=\"boxes\" x=\"1%%\" y=\"%d\" width=\"98%%\">\n",
			HEADER);
		array_each (box, &flame.boxes)
			write_box(profile, &flame, box, out);
		text_add(out, "</svg>\n");
		write_controls(height, out);
	} else {
		text_printf(
			out,
			"<text class=\"middle\" x=\"50%%\" y=\"%d\">The "
			"profile is empty: there is nothing to draw.</text>\n",
			HEADER + ROW / 2);
	}
	text_add(out, "</svg>\n");
}
