/*
 * Finding coroutines by their shape, where no list or symbol leads to them.
 * Each one's private_data points just past its own struct.
 */
#pragma once

#include "coro/runtime.h"

/*
 * Fill RUNTIME->shapes, once, with every address that has that shape, living
 * or not. Where RUNTIME has no layout yet, infer one from them if possible.
 */
bool search_shapes(struct runtime *runtime, struct error *err);
