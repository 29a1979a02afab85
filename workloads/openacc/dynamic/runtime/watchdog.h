/* Ends a run that takes too long, and says where it was stuck. */

#pragma once

void start_watchdog(double seconds);
/* The thread that it will report on: the one in a region, or else the main one. */
void watch_this_thread(void);
void watch_main_thread(void);
/* The watched thread's calls, once it has been stopped; otherwise 0. */
int stopped_call_stack(void **frames, int most);
