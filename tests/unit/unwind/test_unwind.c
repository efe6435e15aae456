#include "unit.h"

#include "fake.h"
#include "unwind/expression.h"
#include "unwind/stacks.h"

#include <dwarf.h>

enum {
	BASE = FAKE_MEMORY + 0x8000,
	FRAME_SIZE = 0x1000,
	DEPTH = 3,
};

/* DEPTH frames below BASE, which return to FAKE_CODE + 2, 3 and 4. */
struct scene {
	struct fake fake;
	struct regs regs;
	struct site_cache sites;
	struct trace trace;
};

static uint64_t cfa_of(unsigned level)
{
	return BASE - (DEPTH - 1 - level) * FRAME_SIZE;
}

static void scene_init(struct scene *scene)
{
	const struct arch *arch = &arch_x86_64;
	uint64_t fp = 0;

	*scene = (struct scene){ 0 };
	fake_init(&scene->fake, arch, false);
	scene->sites.target = scene->fake.target;
	for (unsigned level = DEPTH; level-- > 0;)
		fp = fake_put_frame(&scene->fake, cfa_of(level), fp,
				    FAKE_CODE + 2 + level);
	regs_set(&scene->regs, arch->fp, fp);
	regs_set(&scene->regs, arch->sp, fp - 32);
	regs_set(&scene->regs, REG_PC, FAKE_CODE + 1);
}

static void scene_fini(struct scene *scene)
{
	trace_fini(&scene->trace);
	site_cache_fini(&scene->sites);
	fake_fini(&scene->fake);
}

#define AUTO_SCENE CLEANUP(scene_fini)

static bool ends(struct scene *scene, enum trace_end end, size_t depth)
{
	struct stack_bounds stack = { FAKE_MEMORY, BASE, BASE + 512 };

	return unwind(&scene->sites, &scene->regs, false, &stack,
		      &scene->trace) &&
	       scene->trace.end == end && scene->trace.frames.count == depth;
}

TEST(frame_pointers_lead_to_the_base)
{
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
	REQUIRE(ends(&scene, TRACE_AT_BASE, DEPTH + 1));
	CU_ASSERT(scene.trace.guessed);
	for (unsigned level = 0; level < DEPTH; level++) {
		const struct frame *frame = &scene.trace.frames.items[level];

		CU_ASSERT_EQUAL(frame->site->pc, FAKE_CODE + 1 + level);
		CU_ASSERT_EQUAL(frame->cfa, cfa_of(level));
	}
}

TEST(a_looping_frame_pointer_keeps_earlier_frames)
{
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
	fake_put(&scene.fake, cfa_of(1) - 16, cfa_of(0) - 16);
	CU_ASSERT(ends(&scene, TRACE_NO_RULE, 3));
}

TEST(a_smashed_return_address_is_no_frame)
{
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
	fake_put(&scene.fake, cfa_of(1) - 8, 0x4141414141);
	CU_ASSERT(ends(&scene, TRACE_BAD_RETURN, 2));
	CU_ASSERT_EQUAL(scene.trace.bad_address, 0x4141414141);
}

TEST(generated_code_is_kept_if_the_stack_goes_on)
{
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
	fake_put(&scene.fake, cfa_of(0) - 8, FAKE_MEMORY);
	CU_ASSERT(ends(&scene, TRACE_AT_BASE, DEPTH + 1));
}

TEST(missing_memory_is_not_read_as_zeros)
{
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
	scene.fake.hole = cfa_of(0);
	scene.fake.hole_size = FRAME_SIZE;
	CU_ASSERT(ends(&scene, TRACE_UNREADABLE, 2));
	CU_ASSERT_EQUAL(scene.trace.bad_address, cfa_of(1) - 8);
}

TEST(equal_stacks_are_one_object)
{
	AUTO_SCENE struct scene scene;
	CLEANUP(stack_pool_fini) struct stack_pool pool = { 0 };

	scene_init(&scene);
	REQUIRE(ends(&scene, TRACE_AT_BASE, DEPTH + 1));

	const struct stack *first = stack_intern(&pool, &scene.trace);

	REQUIRE(ends(&scene, TRACE_AT_BASE, DEPTH + 1));
	CU_ASSERT_PTR_EQUAL(stack_intern(&pool, &scene.trace), first);
	scene.trace.frames.count--;
	CU_ASSERT_PTR_NOT_EQUAL(stack_intern(&pool, &scene.trace), first);
}

static bool evaluate(struct scene *scene, const uint8_t *code, size_t size,
		     uint64_t *out)
{
	struct cfi_rule rule = { .code = code, .offset = (int64_t)size };

	return expression_evaluate(scene->fake.target, &rule, &scene->regs,
				   NULL, out);
}

/* A PLT entry has pushed one more word from its 11th byte on. */
TEST(the_linkers_plt_expression_depends_on_the_pc)
{
	static const uint8_t code[] = {
		DW_OP_breg7, 8,		DW_OP_breg16, 0,
		DW_OP_lit15, DW_OP_and, DW_OP_lit11,  DW_OP_ge,
		DW_OP_lit3,  DW_OP_shl, DW_OP_plus,
	};
	AUTO_SCENE struct scene scene;
	uint64_t cfa;

	scene_init(&scene);
	regs_set(&scene.regs, arch_x86_64.sp, 1000);
	regs_set(&scene.regs, REG_PC, 0x102a);
	CU_ASSERT(evaluate(&scene, code, sizeof(code), &cfa) && cfa == 1008);
	regs_set(&scene.regs, REG_PC, 0x102b);
	CU_ASSERT(evaluate(&scene, code, sizeof(code), &cfa) && cfa == 1016);
}

TEST(bad_expressions_fail)
{
	static const uint8_t codes[][3] = {
		{ DW_OP_skip, 0xfd, 0xff },		/* endless */
		{ DW_OP_skip, 0x10, 0 },		/* off the end */
		{ DW_OP_lit1, DW_OP_plus, DW_OP_nop },	/* one operand */
		{ DW_OP_lit1, DW_OP_deref, DW_OP_nop }, /* no such memory */
		{ DW_OP_breg0, 0, DW_OP_nop },		/* unknown register */
	};
	AUTO_SCENE struct scene scene;
	uint64_t value;

	scene_init(&scene);
	for (size_t i = 0; i < COUNT_OF(codes); i++)
		CU_ASSERT_FALSE(evaluate(&scene, codes[i], 3, &value));
}

static bool has_effect(const struct arch *arch, uint32_t code, unsigned size,
		       struct stack_effect expected)
{
	struct stack_effect effect = { 0 };

	return arch->decode_prologue(arch, code, &effect) == size &&
	       memcmp(&effect, &expected, sizeof(effect)) == 0;
}

#define GROWS(size) ((struct stack_effect){ -(size), 0, 0 })
#define SAVES(reg, at) ((struct stack_effect){ 0, 1U << (reg), at })

/* The encodings are those of the GNU assembler. */
TEST(prologues_are_decoded)
{
	CU_ASSERT(has_effect(&arch_riscv64, 0x1141, 2, GROWS(16)));
	CU_ASSERT(has_effect(&arch_riscv64, 0x7149, 2, GROWS(368)));
	CU_ASSERT(has_effect(&arch_riscv64, 0x81010113, 4, GROWS(2032)));
	CU_ASSERT(has_effect(&arch_riscv64, 0xf686, 2, SAVES(1, 360)));
	CU_ASSERT(has_effect(&arch_riscv64, 0x7e113423, 4, SAVES(1, 2024)));
	CU_ASSERT(has_effect(&arch_mips, 0x27bdffe0, 4, GROWS(32)));
	CU_ASSERT(has_effect(&arch_mips, 0xafbf001c, 4, SAVES(31, 28)));
	CU_ASSERT(has_effect(&arch_mips64, 0xffbf0018, 4, SAVES(31, 24)));
	CU_ASSERT(has_effect(&arch_arm, 0xb085, 2, GROWS(20)));
	CU_ASSERT(has_effect(&arch_arm, 0xb590, 2,
			     (struct stack_effect){ -12, 0x4090, 0 }));
	CU_ASSERT(has_effect(&arch_arm, 0x41f0e92d, 4,
			     (struct stack_effect){ -24, 0x41f0, 0 }));
}
