/* Last words on a fatal signal: the build ID, the key being handled and a backtrace. */
#pragma once

void crash_report_install(void);
/* Names what is being worked on; NULL for nothing. The text is copied. */
void crash_note_key(const char *key);
