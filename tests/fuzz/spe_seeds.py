"""Records with each kind of packet, in each form of answer."""

from pmu_samples import GAP
from trace_packets import spe_packet as packet

RUNS = 600
MAX_LEN = 512
FORMS = 4
CODE = 0x4000b0


def seeds():
    records = [
        packet(0xb0, CODE), packet(0x49, 0), packet(0x52, 0x20a),
        packet(0x98, 50), packet(0xb2, CODE), packet(0x71, 150),
        packet(0xb0, CODE + 32), packet(0xb1, CODE), packet(0x4a, 1),
        b"\x20" + packet(0x9a, 7), packet(0x64, 9), packet(0x43, 1),
        packet(0x71, 250), bytes(3), packet(0xb0, 1)[:4], GAP,
        packet(0xb0, 0xa0ff800000001000), packet(0xb3, 0x1000), b"\x01"]
    for form in range(FORMS):
        yield bytes([form]) + b"".join(records)
