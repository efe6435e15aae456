/* What SRS's functions do, as far as their names tell. */
#include "srs/srs.h"

/*
 * A wrapper is named after what it calls: st_read is wrapped by srs_read, and
 * by SrsStSocket::read and each layer of streams above that.
 */
bool srs_is_wrapper(const char *function, const char *called)
{
	const char *verb = coro_public_function(called);

	if (!function || !verb)
		return false;

	const char *scope_end = strrchr(function, ':');

	if (string_starts(function, "srs_"))
		return string_is(function + strlen("srs_"), verb);
	return scope_end && string_is(scope_end + 1, verb);
}

bool srs_is_assertion(const char *function)
{
	return string_is_any(function, "SrsCplxError::srs_assert",
			     "srs_assert");
}

/* The names are for a build without line numbers. */
bool srs_is_plumbing(const struct source_place *place)
{
	return string_starts_any(path_name(place->file ?: ""), "srs_protocol_",
				 "srs_kernel_", "srs_service_", "srs_rtmp_",
				 "srs_http_stack.", "srs_app_st.",
				 "srs_app_conn.") ||
	       string_starts_any(
		       place->function, "SrsFastStream::", "SrsStSocket::",
		       "SrsProtocol::", "SrsHttpParser::", "SrsHttpClient::",
		       "SrsTcpClient::", "SrsHttpHooks::do_post",
		       "SrsBufferWriter::", "SrsFlvStreamEncoder::",
		       "SrsTsStreamEncoder::", "SrsSrtConnection::",
		       "SrsSimpleRtmpClient::");
}

bool srs_aborts_on_request(const char *function)
{
	return string_is_any(function, "SrsServer::on_signal",
			     "SrsSignalManager::cycle");
}

bool srs_calls_other_server(const char *symbol)
{
	return string_starts_any(symbol, "_ZN12SrsHttpHooks",
				 "_ZN13SrsHttpClient");
}
