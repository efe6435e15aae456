"""The stored trace, with several streams and in each form of answer."""

from pmu_samples import stored, streams, words
from trace_packets import PSB

RUNS = 1000
FORMS = 3  # the size of an input picks one


def seeds():
    trace = stored("trace-1.hex")
    head = trace[:trace.index(PSB) - 8]
    for packets in streams():
        for padding in range(FORMS):
            yield (head + words(len(packets) + padding) + packets
                   + bytes(padding))
    # A slice that resumes there is the birth of a coroutine.
    yield trace.replace(b"ping\0work\0pong\0sw", b"st_thread_create\0")
