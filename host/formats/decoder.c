#include "host/formats/decoder.h"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>

enum { PIVOT_UNITS = 1024, OUTPUT_BYTES = 16384 };

struct qed_decoder {
    char *encoding;
    UConverter *from, *to;
    UChar pivot[PIVOT_UNITS];
    UChar *pivot_start, *pivot_end;
};

// ICU would put U+FFFD, which a sound file may hold too.
static void put_nul(G_GNUC_UNUSED const void *context, UConverterToUnicodeArgs *arguments,
                    G_GNUC_UNUSED const char *bytes, G_GNUC_UNUSED int32_t length,
                    UConverterCallbackReason reason, UErrorCode *status)
{
    static const UChar nul = 0;
    if (reason > UCNV_IRREGULAR)
        return; // news of the converter's life cycle, not a fault
    *status = U_ZERO_ERROR;
    ucnv_cbToUWriteUChars(arguments, &nul, 1, 0, status);
}

qed_decoder *qed_decoder_new(const char *encoding, const char *start, size_t length, GError **error)
{
    UErrorCode status = U_ZERO_ERROR;
    const char *marked = ucnv_detectUnicodeSignature(start, (int32_t)length, NULL, &status);
    const char *named = encoding ? encoding : "UTF-8";

    g_autoptr(qed_decoder) decoder = g_new0(qed_decoder, 1);
    decoder->encoding = g_strdup(marked ? marked : named);
    decoder->pivot_start = decoder->pivot_end = decoder->pivot;
    decoder->from = ucnv_open(decoder->encoding, &status);
    decoder->to = ucnv_open("UTF-8", &status);
    ucnv_setToUCallBack(decoder->from, put_nul, NULL, NULL, NULL, &status);
    if (U_FAILURE(status)) {
        qed_fail(error, QED_ERROR_USAGE,
                 "unknown encoding '%s'; usual ones are utf-8, utf-16le, windows-1252 and gb18030",
                 decoder->encoding);
        return NULL;
    }
    return g_steal_pointer(&decoder);
}

void qed_decoder_free(qed_decoder *decoder)
{
    if (!decoder)
        return;
    ucnv_close(decoder->from);
    ucnv_close(decoder->to);
    g_free(decoder->encoding);
    g_free(decoder);
}

const char *qed_decoder_encoding(const qed_decoder *decoder)
{
    return decoder->encoding;
}

void qed_decode(qed_decoder *decoder, const char *bytes, size_t length, bool last, GString *text)
{
    const char *const end = bytes + length;
    UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
    while (status == U_BUFFER_OVERFLOW_ERROR) {
        char output[OUTPUT_BYTES];
        char *filled = output;
        status = U_ZERO_ERROR;
        ucnv_convertEx(decoder->to, decoder->from, &filled, output + sizeof output, &bytes, end,
                       decoder->pivot, &decoder->pivot_start, &decoder->pivot_end,
                       decoder->pivot + PIVOT_UNITS, false, (UBool)last, &status);
        g_string_append_len(text, output, filled - output);
    }
}
