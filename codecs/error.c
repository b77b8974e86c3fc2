#include "codecs/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[TXS_MESSAGE_SIZE];

const char *txs_error_message(void) { return message; }

void txs_error_format(const char *format, ...) {
    char text[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}
