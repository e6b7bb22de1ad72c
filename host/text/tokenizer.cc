// SentencePiece reads the model and normalises text. The search for the best
// pieces is done here, for two reasons. SentencePiece sums scores in floats and Hugging Face in
// doubles, so they break ties such as 55|555 against 555|55 differently. And SentencePiece's own
// search needs a trie, which takes three quarters of its loading time.

#include <glib.h> // has C++ parts of its own, so it comes before the block below

extern "C" {
#include "host/text/tokenizer.h"
}

#include <algorithm>
#include <cmath>
#include <memory>
#include <sentencepiece_processor.h>
#include <unicode/normalizer2.h>

// A slot of a flat table. The search asks about every substring of a word, and SentencePiece's own
// map costs several cache misses for each. 64 bits of hash stand for the text.
struct piece_slot {
    size_t hash = 0;
    int piece = 0; // <unk>, in a free slot
    float score = 0;
};

struct qed_tokenizer {
    sentencepiece::SentencePieceProcessor pieces;
    std::vector<piece_slot> slots; // a power of two, at most half of them taken
    glong longest_piece = 0;       // in characters
    double unknown_score = 0;
};

namespace
{

// SentencePiece starts with <unk>, <s>, </s>; XLM-R with <s>, <pad>, </s>, <unk>.
enum { UNKNOWN_PIECE, START_PIECE, END_PIECE, FIRST_TEXT_PIECE };
constexpr int ID_SHIFT = 1;
constexpr double UNKNOWN_PENALTY = 10;
constexpr std::string_view WORD_MARK = "▁";
constexpr std::string_view UNKNOWN_SPELLING = "<unk>"; // as MT systems write it too
constexpr gunichar NEXT_LINE = 0x85, INDIC_FIRST = 0x900, INDIC_LAST = 0xDFF;

// The protobuf for `trainer_spec { model_type: WORD }`. Appended to a model it overrides the type,
// and a word model has no trie.
constexpr std::string_view AS_WORD_MODEL = "\x12\x02\x18\x03";

size_t end_of_character(std::string_view text, size_t start)
{
    return start + g_utf8_skip[static_cast<guchar>(text[start])];
}

// Hugging Face departs from the model's own rules: it takes U+0085 for a blank, and leaves the
// parts of an Indic vowel sign uncomposed. The rules delete the control character put between them.
std::string follow_hugging_face(std::string_view text)
{
    std::string result;
    for (size_t at = 0; at < text.size(); at = end_of_character(text, at)) {
        const gunichar character = g_utf8_get_char(&text[at]);
        if (character >= INDIC_FIRST && character <= INDIC_LAST && g_unichar_ismark(character))
            result += '\x01';
        result += character == NEXT_LINE ? " " : text.substr(at, end_of_character(text, at) - at);
    }
    return result;
}

std::string normalise(const qed_tokenizer &tokenizer, std::string_view text)
{
    // The model's rules compose most accents, but only those that come in canonical order.
    std::string composed;
    icu::StringByteSink<std::string> sink(&composed);
    UErrorCode status = U_ZERO_ERROR;
    icu::Normalizer2::getNFCInstance(status)->normalizeUTF8(0, follow_hugging_face(text), sink,
                                                            nullptr, status);
    std::string normal;
    for (const std::string &words : tokenizer.pieces.EncodeAsPieces(composed))
        normal += words;
    return normal;
}

// The slot with this hash, or the free one where it belongs.
size_t find_slot(const qed_tokenizer &tokenizer, size_t hash)
{
    size_t at = hash & (tokenizer.slots.size() - 1);
    while (tokenizer.slots[at].piece != UNKNOWN_PIECE && tokenizer.slots[at].hash != hash)
        at = (at + 1) & (tokenizer.slots.size() - 1);
    return at;
}

constexpr std::hash<std::string_view> hash_of{};

// The last piece on the best path to some byte of a word.
struct step {
    double score = -HUGE_VAL;
    size_t start = 0;
    int piece = UNKNOWN_PIECE;
};

void extend_paths(const qed_tokenizer &tokenizer, std::string_view word, size_t start,
                  std::vector<step> &best)
{
    size_t end = start;
    for (glong length = 1; length <= tokenizer.longest_piece && end < word.size(); length++) {
        end = end_of_character(word, end);
        const piece_slot &slot =
            tokenizer.slots[find_slot(tokenizer, hash_of(word.substr(start, end - start)))];
        const bool known = slot.piece != UNKNOWN_PIECE;
        if (!known && length > 1)
            continue;
        const double score = best[start].score + (known ? slot.score : tokenizer.unknown_score);
        if (score > best.at(end).score)
            best[end] = {score, start, slot.piece};
    }
}

// Viterbi's search. A run of unknown characters is one token.
void encode_word(const qed_tokenizer &tokenizer, std::string_view word, GArray *ids)
{
    std::vector<step> best(word.size() + 1);
    best[0] = {0, 0, START_PIECE};
    for (size_t at = 0; at < word.size(); at = end_of_character(word, at))
        extend_paths(tokenizer, word, at, best);

    const guint first = ids->len;
    for (size_t at = word.size(); at > 0; at = best[at].start) {
        const bool unknown = best[at].piece == UNKNOWN_PIECE;
        const int32_t id = unknown ? QED_TOKEN_UNKNOWN : best[at].piece + ID_SHIFT;
        if (!unknown || best[best[at].start].piece != UNKNOWN_PIECE)
            g_array_append_val(ids, id);
    }
    std::reverse(&g_array_index(ids, int32_t, first), &g_array_index(ids, int32_t, ids->len));
}

void encode_text(const qed_tokenizer &tokenizer, std::string_view text, GArray *ids)
{
    const std::string normal = normalise(tokenizer, text);
    for (std::string_view rest = normal; !rest.empty();) {
        const std::string_view word = rest.substr(0, rest.find(WORD_MARK, 1));
        encode_word(tokenizer, word, ids);
        rest.remove_prefix(word.size());
    }
}

void survey_pieces(qed_tokenizer &tokenizer)
{
    float lowest = 0;
    tokenizer.slots.resize(size_t{2} << g_bit_storage(tokenizer.pieces.GetPieceSize()));
    for (int piece = FIRST_TEXT_PIECE; piece < tokenizer.pieces.GetPieceSize(); piece++) {
        const std::string &text = tokenizer.pieces.IdToPiece(piece);
        const size_t hash = hash_of(text);
        tokenizer.slots[find_slot(tokenizer, hash)] = {hash, piece,
                                                       tokenizer.pieces.GetScore(piece)};
        const glong length = g_utf8_strlen(text.c_str(), -1);
        tokenizer.longest_piece = std::max(tokenizer.longest_piece, length);
        lowest = std::min(lowest, tokenizer.pieces.GetScore(piece));
    }
    tokenizer.unknown_score = lowest - UNKNOWN_PENALTY;
}

bool load(qed_tokenizer &tokenizer, const char *path, GError **error)
{
    g_autoptr(GError) cause = nullptr;
    g_autofree char *bytes = nullptr;
    gsize size = 0;
    if (!g_file_get_contents(path, &bytes, &size, &cause))
        return qed_fail(error, QED_ERROR_MODEL, "cannot load the tokenizer: %s", cause->message);

    // A file cut off between two pieces still parses, but has lost the rules at its end.
    auto &pieces = tokenizer.pieces;
    if (!pieces.LoadFromSerializedProto(std::string(bytes, size).append(AS_WORD_MODEL)).ok() ||
        normalise(tokenizer, "ﬁ") != "▁fi")
        return qed_fail(error, QED_ERROR_MODEL,
                        "%s is damaged, or is not an XLM-R SentencePiece model", path);
    if (pieces.unk_id() != UNKNOWN_PIECE || pieces.bos_id() != START_PIECE ||
        pieces.eos_id() != END_PIECE)
        return qed_fail(error, QED_ERROR_MODEL,
                        "%s does not number its special pieces as XLM-R does", path);
    survey_pieces(tokenizer);
    return true;
}

} // namespace

qed_tokenizer *qed_tokenizer_open(const char *path, GError **error)
try {
    auto tokenizer = std::make_unique<qed_tokenizer>();
    return load(*tokenizer, path, error) ? tokenizer.release() : nullptr;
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
    std::string_view rest(text, length);
    for (size_t at = 0; (at = rest.find(UNKNOWN_SPELLING)) != std::string_view::npos;) {
        const int32_t unknown = QED_TOKEN_UNKNOWN;
        encode_text(*tokenizer, rest.substr(0, at), ids);
        g_array_append_val(ids, unknown);
        rest.remove_prefix(at + UNKNOWN_SPELLING.size());
    }
    encode_text(*tokenizer, rest, ids);
} catch (const std::exception &exception) {
    // With a sound model only an allocation can fail, and that ends the process in GLib too.
    g_error("cannot encode text: %s", exception.what());
}
