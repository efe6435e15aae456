#include "unit.h"

#include "base/text.h"
#include "output/json.h"

#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>

static bool escapes_to(void (*add)(struct text *, const char *),
		       const char *input, const char *expected)
{
	AUTO_TEXT struct text text = { 0 };

	add(&text, input);
	return string_is(text_string(&text), expected);
}

TEST(a_terminal_gets_no_controls)
{
	CU_ASSERT(escapes_to(text_add_printable, "caf\xc3\xa9 \"\\",
			     "caf\xc3\xa9 \"\\"));
	CU_ASSERT(escapes_to(text_add_printable, "\033[2J\n\x7f",
			     "\\x1b[2J\\x0a\\x7f"));
	CU_ASSERT(escapes_to(text_add_printable, "\xc2\x9b", "\\xc2\\x9b"));
	CU_ASSERT(escapes_to(text_add_printable, "\xff\xc0\x80z",
			     "\\xff\\xc0\\x80z"));
}

TEST(json_strings_are_quoted)
{
	CU_ASSERT(escapes_to(text_add_json, "a\"\\\t", "\"a\\\"\\\\\\u0009\""));
	CU_ASSERT(escapes_to(text_add_json, "\xed\xa0\x80",
			     "\"\\ufffd\\ufffd\\ufffd\""));
	CU_ASSERT(escapes_to(text_add_json, "\xe2\x80\xa8", "\"\\u2028\""));
}

static bool is_clean_utf8(iconv_t converter, struct text *text)
{
	uint32_t codes[512];
	char *in = text->data;
	char *out = (char *)codes;
	size_t in_size = text->length;
	size_t out_size = sizeof(codes);

	if (iconv(converter, &in, &in_size, &out, &out_size) == (size_t)-1)
		return false;
	for (uint32_t *code = codes; code < (uint32_t *)out; code++)
		if (*code < 0x20 || (*code >= 0x7f && *code < 0xa0))
			return false;
	return true;
}

TEST(any_bytes_become_clean_utf8)
{
	iconv_t converter = iconv_open("WCHAR_T", "UTF-8");

	for (int round = 0; round < 5000; round++) {
		AUTO_TEXT struct text text = { 0 };
		char bytes[17] = { 0 };

		for (size_t i = 0; i < sizeof(bytes) - 1; i++)
			bytes[i] = (char)(unit_random() | (round % 2) << 7);
		text_add_printable(&text, bytes);
		text_add_json(&text, bytes);
		CU_ASSERT(is_clean_utf8(converter, &text));
	}
	iconv_close(converter);
}

TEST(numbers_print_as_printf_prints_them)
{
	for (unsigned round = 0; round < 1000; round++) {
		uint64_t value = round ? unit_random() >> round % 64 : 0;
		AUTO_TEXT struct text text = { 0 };
		char expected[64];

		snprintf(expected, sizeof(expected), "0x%" PRIx64 "%" PRIu64,
			 value, value);
		text_add_hex(&text, value);
		text_add_decimal(&text, value);
		CU_ASSERT_STRING_EQUAL(text_string(&text), expected);
	}
}

TEST(json_has_a_line_for_each_row)
{
	AUTO_TEXT struct text text = { 0 };
	struct json json;
	struct emitter *to = &json.emitter;

	json_init(&json, &text);
	emit_object(to, NULL);
	emit_array(to, "rows");
	for (int i = 0; i < 2; i++) {
		emit_object(to, NULL);
		emit_known_address(to, "at", i);
		emit_integer(to, "n", i ? INT64_MIN : 0);
		emit_end(to);
	}
	emit_end(to);
	emit_bool(to, "ok", true);
	emit_end(to);
	CU_ASSERT_STRING_EQUAL(
		text_string(&text),
		"{\"rows\": [\n  {\"at\": null, \"n\": 0},\n  {\"at\": "
		"\"0x1\", "
		"\"n\": -9223372036854775808}], \"ok\": true}\n");
}
