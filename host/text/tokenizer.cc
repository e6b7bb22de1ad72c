#include <glib.h> // has C++ parts of its own, so it comes before the block below

extern "C" {
#include "host/text/tokenizer.h"
}

#include <algorithm>
#include <memory>
#include <sentencepiece_processor.h>

struct qed_tokenizer {
    sentencepiece::SentencePieceProcessor pieces;
};

namespace
{

// SentencePiece starts with <unk>, <s>, </s>; XLM-R with <s>, <pad>, </s>, <unk>.
constexpr int UNKNOWN_PIECE = 0;
constexpr int ID_SHIFT = 1;

bool has_xlmr_layout(const sentencepiece::SentencePieceProcessor &pieces)
{
    return pieces.unk_id() == UNKNOWN_PIECE && pieces.bos_id() == 1 && pieces.eos_id() == 2;
}

bool is_ascii(std::string_view text)
{
    return std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; });
}

} // namespace

qed_tokenizer *qed_tokenizer_open(const char *path, GError **error)
try {
    g_autoptr(GError) cause = nullptr;
    g_autofree char *model = nullptr;
    gsize size = 0;
    if (!g_file_get_contents(path, &model, &size, &cause)) {
        qed_fail(error, QED_ERROR_MODEL, "cannot load the tokenizer: %s", cause->message);
        return nullptr;
    }
    auto tokenizer = std::make_unique<qed_tokenizer>();
    if (!tokenizer->pieces.LoadFromSerializedProto({model, size}).ok()) {
        qed_fail(error, QED_ERROR_MODEL, "%s is damaged, or is not a SentencePiece model", path);
        return nullptr;
    }
    if (!has_xlmr_layout(tokenizer->pieces)) {
        qed_fail(error, QED_ERROR_MODEL, "%s does not number its special pieces as XLM-R does",
                 path);
        return nullptr;
    }
    return tokenizer.release();
} catch (const std::exception &exception) {
    qed_fail(error, QED_ERROR_MODEL, "cannot load the tokenizer %s: %s", path, exception.what());
    return nullptr;
}

void qed_tokenizer_free(qed_tokenizer *tokenizer)
{
    delete tokenizer;
}

size_t qed_tokenizer_size(const qed_tokenizer *tokenizer)
{
    return static_cast<size_t>(tokenizer->pieces.GetPieceSize()) + ID_SHIFT;
}

void qed_tokenizer_encode(const qed_tokenizer *tokenizer, const char *text, size_t length,
                          GArray *ids)
try {
    const std::string_view given(text, length);
    g_autofree char *composed =
        is_ascii(given) ? nullptr
                        : g_utf8_normalize(text, static_cast<gssize>(length), G_NORMALIZE_NFC);
    for (const int piece : tokenizer->pieces.EncodeAsIds(composed ? composed : given)) {
        const int32_t id = piece == UNKNOWN_PIECE ? QED_TOKEN_UNKNOWN : piece + ID_SHIFT;
        g_array_append_val(ids, id);
    }
} catch (const std::exception &exception) {
    // Only an allocation can fail here, and that ends the process in GLib too.
    g_error("cannot encode text: %s", exception.what());
}
