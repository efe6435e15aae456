#include "inferior/siginfo.h"

enum {
	FROM_KERNEL = 0x80, /* SI_KERNEL: a fault with no address */
	SIGNAL_BUS = 7,
	SIGNAL_MIPS_BUS = 10,
	SIGNAL_SEGV = 11,
};

/* The signal, an errno and a code (MIPS swaps those two); a pid or address. */
struct signal_info siginfo_parse(const struct target *target,
				 unsigned word_size,
				 const uint8_t bytes[SIGINFO_SIZE])
{
	bool mips = target->arch->machine == EM_MIPS;
	const uint8_t *detail = bytes + (word_size == 8 ? 16 : 12);
	int number = (int)bytes_load(bytes, 4, target->big_endian);
	int code =
		(int)bytes_load(bytes + (mips ? 4 : 8), 4, target->big_endian);
	struct signal_info info = { .number = number, .sent = code <= 0 };

	if (info.sent)
		info.sender = (int)bytes_load(detail, 4, target->big_endian);
	else if (number == SIGNAL_SEGV ||
		 number == (mips ? SIGNAL_MIPS_BUS : SIGNAL_BUS))
		info.has_address = code != FROM_KERNEL;
	info.address = info.has_address ? bytes_load(detail, word_size,
						     target->big_endian)
					: 0;
	return info;
}
