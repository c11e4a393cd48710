/* Lets a program that was written for a Mac compile. It never runs. */
#pragma once
#ifdef __cplusplus
extern "C" {
#endif
__SIZE_TYPE__ malloc_size(const void *block);
__SIZE_TYPE__ malloc_good_size(__SIZE_TYPE__ size);
#ifdef __cplusplus
}
#endif
