/*
 * The program may have an older glibc than the one that we are built with, as
 * in a container. So every file of the agent asks for the first versions of
 * these functions, which newer releases keep. A test holds it to glibc 2.17.
 */
#pragma once

#include <features.h>

#if defined(__x86_64__) && !defined(__ILP32__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define FIRST_GLIBC "GLIBC_2.17"
#endif

#if defined(FIRST_GLIBC) && defined(__GLIBC__)
#define USE_AS(name, old) __asm__(".symver " #name ", " #old "@" FIRST_GLIBC)
#define USE_FIRST(name) USE_AS(name, name)

USE_FIRST(pthread_attr_setstack);
USE_FIRST(pthread_create);
USE_FIRST(pthread_join);
USE_FIRST(pthread_sigmask);
USE_AS(fcntl64, fcntl);
USE_AS(__isoc23_strtol, strtol);
#endif
