#include "perf/spe/samples.h"

static bool next_piece(struct spe_samples *samples)
{
	for (; samples->stream < samples->streams->list.count;
	     samples->stream++) {
		const struct aux_stream *stream =
			&samples->streams->list.items[samples->stream];

		if (samples->offset >= stream->bytes.length) {
			samples->offset = 0;
			continue;
		}

		const uint8_t *at =
			(uint8_t *)stream->bytes.data + samples->offset;
		size_t size = stream_bytes_before_gap(stream, samples->offset);

		samples->piece = (struct cursor){ .at = at, .end = at + size };
		samples->gaps += samples->offset + size < stream->bytes.length;
		samples->offset += size + AUX_HISTORY_GAP_SIZE;
		return true;
	}
	return false;
}

bool spe_samples_next(struct spe_samples *samples, struct spe_sample *out)
{
	while (!spe_next(&samples->piece, &out->record, &samples->damaged))
		if (!next_piece(samples))
			return false;

	const struct aux_stream *stream =
		&samples->streams->list.items[samples->stream];
	uint64_t time = out->record.fields[SPE_TIMESTAMP];
	const struct switch_mark *mark =
		time ? stream_mark_at(stream, time) : NULL;

	out->tid = stream->tid;
	out->coroutine = mark ? mark->coroutine : 0;
	return true;
}
