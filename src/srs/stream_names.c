/* The name `app/stream`, from any of the URLs that SRS's clients use. */
#include "srs/srs.h"

#include <ctype.h>

static void decode_percents(char *text)
{
	char *to = text;

	for (; *text; text++) {
		char digits[3] = { 0 };

		*to++ = *text;
		if (*text == '%' && isxdigit((unsigned char)text[1]) &&
		    isxdigit((unsigned char)text[2])) {
			to[-1] = (char)strtol(memcpy(digits, text + 1, 2), NULL,
					      16);
			text += 2;
		}
	}
	*to = '\0';
}

/* The value of KEY, such as `app=`, among the parameters in TEXT; or NULL. */
static const char *find_value(const char *text, const char *key)
{
	for (const char *at = text; (at = strstr(at, key)); at++)
		if (at == text || strchr("?&,:", at[-1]))
			return at + strlen(key);
	return NULL;
}

/* SRT has `streamid=#!::r=live/a,m=request`, or `h=` with a host first. */
static void add_srt_resource(const char *id, struct text *out)
{
	const char *hosted = find_value(id, "h=");
	const char *path = find_value(id, "r=") ?: hosted ?: id;
	size_t size = strcspn(path, ",&?");
	const char *first = memchr(path, '/', size);

	if (path == hosted && first && first != memrchr(path, '/', size))
		path = first + 1;
	text_add_bytes(out, path, strcspn(path, ",&?"));
}

static void add_path(const char *url, struct text *out)
{
	const char *id = find_value(url, "streamid=") ?: strstr(url, "#!::");
	const char *app = find_value(url, "app=");
	const char *stream = find_value(url, "stream=");
	const char *host = strstr(url, "://");

	if (id) {
		add_srt_resource(id, out);
	} else if (stream && strstr(url, "rtc/v1/")) {
		/* WHIP and WHEP. */
		text_printf(out, "%.*s/%.*s", app ? (int)strcspn(app, "&") : 4,
			    app ?: "live", (int)strcspn(stream, "&"), stream);
	} else {
		url = host ? host + 3 + strcspn(host + 3, "/") : url;
		text_add_bytes(out, url, strcspn(url, "?"));
	}
}

char *srs_trim_stream(const char *text)
{
	static const char *const suffixes[] = { ".flv", ".m3u8", ".ts", ".mp3",
						".aac" };
	AUTO_FREE char *url = strdup(text);
	AUTO_TEXT struct text path = { 0 };

	if (!url)
		return NULL;
	if (strstr(url, "streamid="))
		decode_percents(url);
	add_path(url, &path);
	text = text_string(&path) + strspn(text_string(&path), "/");
	for (size_t i = 0, size = strlen(text); i < COUNT_OF(suffixes); i++)
		if (size > strlen(suffixes[i]) &&
		    string_is(text + size - strlen(suffixes[i]), suffixes[i]))
			return strndup(text, size - strlen(suffixes[i]));
	return path.failed ? NULL : strdup(text);
}
