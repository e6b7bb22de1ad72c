// Tells a profile's language from widely translated ones by their function words.
#include "host/text/familiarity_profile.h"

#include <math.h>
#include <string.h>

// No one word decides, and strange words without function words are for the general test.
enum {
    MAX_LISTED_WEIGHT = 32,
    MIN_LISTED_EVIDENCE = 24,
    RIVAL_LIMIT = 48,
    MAX_UNLISTED_WEIGHT = 6
};

// Roughly the commonest first. Only learning reads these, so a change leaves stored tables valid.
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const char *const function_words[] = {
    // Bulgarian
    "на и да се в е от за не че с са по си ще като това но който които ако към му го има може "
    "при или до той тя един една какво много ли беше съм трябва със във този тази когато само "
    "след няма",
    // Czech
    "a se na je v že to s z do o ve k pro ale by si jako za po jsem jsou od když tak jak nebo "
    "který která které byl byla bylo být není už jen co při jeho má aby než také bude může ze "
    "kdo",
    // Danish
    "og i at det er en til på af for med den der de ikke som har et jeg om var han kan fra men "
    "du vi sig så skal hun vil eller blev hvis hvad efter være havde også når noget meget",
    // Dutch
    "de het een van en in is dat op te niet voor met zijn die je ik er aan om ook als dan maar "
    "bij of uit hij naar door worden wordt heeft dit ze kan nog wat deze was we zich over tot "
    "geen hebben heb werd wel meer u zal moet mijn haar veel kunnen zo al waar hoe zou wij onze",
    // English
    "the of and to a in is that it for was you on with i he as be are this not by at have from "
    "or his an they but she we had has were which will can their what there been would if my "
    "your do when who",
    // Estonian
    "ja on et ei ta kui see oli ka ma aga oma ning mis siis või seda kes nii ole selle kas veel "
    "nad mida pole tema kuid sa me välja üle juba väga olla kõik ainult pärast mitte",
    // Finnish
    "ja on ei että se oli hän mutta kun ovat tai myös jos ole niin kuin sen joka voi en tämä "
    "ollut mitä vain olla sitä kanssa jo nyt hänen minä mukaan sekä jälkeen olen vielä jotka "
    "tämän koska",
    // French
    "de la le et l les à des d un est en une du que il pas pour dans qui qu je ne ce vous au "
    "sur a par n plus avec se sont nous elle on c s ou son mais j aux cette être sa ses été si "
    "tout mon ont y comme ai fait était peut très leur ces votre tu",
    // German
    "der die und in das zu den ist nicht von sie ich mit es ein sich auf des eine dem für im er "
    "dass an auch als wird bei nach wie aus werden hat sind wir man einen nur oder einer um "
    "aber war so wenn du noch einem zum kann haben was über zur vor am wurde sein mir mich "
    "durch wer ihr",
    // Hindi
    "के है में की और से का को हैं पर ने कि यह नहीं एक भी लिए था कर इस हो तो ही किया करने थे थी "
    "गया वह साथ अपने कुछ आप मैं जो रहा या करें बहुत क्या",
    // Hungarian
    "a az és hogy nem is egy van meg de volt csak ez már el azt még mint ha vagy kell ki be fel "
    "én nagyon most minden sem lesz vagyok amely szerint után között mert ezt nincs",
    // Indonesian
    "yang dan di ini itu dengan untuk tidak dari dalam akan pada saya ke ada adalah juga anda "
    "mereka bisa atau kami sudah dia oleh karena kita telah sebagai dapat lebih bahwa saat "
    "harus apa",
    // Italian
    "di e il la che è a in un per non l del una i le si della con da sono al più ha ma come lo "
    "dei nel se gli alla delle mi anche o ci questo ho nella dell essere cui suo sua tutti "
    "quando ed era molto hanno questa può dal chi perché solo sul stato degli cosa tutto ti mio",
    // Latvian
    "un ir ar par no ka uz kas lai vai arī to bet nav kā pēc tas es var ja līdz bija tā viņš "
    "pie jo tikai tiek kad savu vēl jau būs mēs ļoti",
    // Lithuanian
    "ir kad į yra su iš o tai buvo kaip ar bet ne apie savo jis nuo dėl aš taip jo tik po dar "
    "iki kai už prie nes ji labai kas gali būti arba",
    // Marathi
    "आहे आणि या हे व आहेत नाही की तो ते मी होते हा ही एक केले होता त्या काही पण तर मध्ये करा "
    "आले त्यांनी होती किंवा काय मला त्याच्या म्हणून असे झाले आपण",
    // Norwegian
    "og i det er på som en til å av for at med har ikke de den jeg om et fra var han kan men du "
    "vi seg så skal hun vil eller ble hvis hva etter være hadde også når noe mye",
    // Polish
    "w i się nie na z do to że jest o a jak po co ale od za przez dla tak czy są jego tylko być "
    "może tym go już ze był oraz ma mi lub gdy jej by tego który która które bardzo było będzie "
    "jeśli przy sobie",
    // Portuguese
    "de a o que e do da em é um para não uma os com se no na por as mais dos ao como mas foi "
    "das eu ele você à seu sua ou são ser tem muito está quando nos pelo pela já isso ela "
    "também só há pode sem meu quem este esta mesmo seus minha nas aos até todos vai me",
    // Romanian
    "de și şi în a la să cu o că din pe un nu este care se pentru mai au al fost ce sunt ca lui "
    "am dar va sau fi prin ale după cel ar acest această când unei unui foarte",
    // Russian
    "и в не на что с я он как по это а к из у за то но о от для она так его все вы мы был было "
    "они же бы или при только мне ты если когда уже ее чтобы были этот может",
    // Spanish
    "de la que el en y a los es se no un del las por con una para su lo al más como o pero sus "
    "le me ha si sin este está son ya muy todo cuando esta ser hay mi fue sobre tiene puede "
    "entre también todos nos porque han qué te yo hasta desde tu donde él eso sino están quien",
    // Swedish
    "och i att det är en som på av för med till inte den har jag de om ett var han kan från men "
    "du vi sig så ska hon eller när vad efter vara hade också skulle mycket något",
    // Turkish
    "bir ve bu için da de ile çok ne daha olarak gibi o en ama var ben değil mi sonra kadar her "
    "olan ya veya ki yok şey olduğunu ise göre diye beni bana onu",
    // Ukrainian
    "і в на не у що з до та я це як за й а для є він від про але його по ми із вона було ви так "
    "який які якщо чи або був бути щоб вони також може її вже коли цього має лише під",
};
// NOLINTEND(bugprone-suspicious-missing-comma)
G_STATIC_ASSERT(G_N_ELEMENTS(function_words) <= MAX_RIVALS);

// The learner counts a word twice, and no more for its repeats in a sentence.
static double share_of_sentences(const word *w, const uint32_t counts[KEYS], uint64_t sentences)
{
    return counts[w->key] / (2.0 * (double)sentences);
}

// Relatives share some function words, but not most.
static bool was_seen(const word_list *listed, const uint32_t counts[KEYS], uint64_t sentences)
{
    unsigned in_use = 0;
    for (unsigned i = 0; i < listed->count; i++)
        in_use += share_of_sentences(&listed->words[i], counts, sentences) > 0.002;
    return 2 * in_use >= listed->count;
}

static function_word weigh(uint32_t key, unsigned rank, double native_share, uint64_t sentences)
{
    double rival_share = 2.5 / (rank + 5);                 // Zipf's law
    double unseen_share = 0.001 + 0.3 / (double)sentences; // other text may yet have the word
    double weight = NAT * log(rival_share / (native_share + unseen_share));
    return (function_word){{(uint8_t)key, (uint8_t)(key >> 8), (uint8_t)(key >> 16)},
                           (int8_t)lround(MIN(weight, MAX_LISTED_WEIGHT))};
}

void qed_choose_rivals(profile *p, const uint32_t counts[KEYS], uint64_t sentences)
{
    memset(p->rivals, 0, sizeof p->rivals);
    for (size_t r = 0; r < G_N_ELEMENTS(function_words); r++) {
        word_list listed;
        qed_find_distinct_words(function_words[r], &listed);
        if (was_seen(&listed, counts, sentences))
            continue;
        for (unsigned i = 0; i < listed.count; i++) {
            const word *w = &listed.words[i];
            double share = share_of_sentences(w, counts, sentences);
            p->rivals[r].words[i] = weigh(w->key, i, share, sentences);
        }
    }
}

static uint32_t key_of(const function_word *f)
{
    return f->key[0] | f->key[1] << 8 | (uint32_t)f->key[2] << 16;
}

static const function_word *find_listed(const rival *r, uint32_t key)
{
    for (const function_word *f = r->words; f < r->words + MAX_WORDS; f++)
        if (key_of(f) == key)
            return f;
    return NULL;
}

static bool wins(const profile *p, const rival *r, const word_list *list)
{
    int listed = 0, unlisted = 0;
    for (const word *w = list->words; w < list->words + list->count; w++) {
        const function_word *f = find_listed(r, w->key);
        // The profile's own words count in full, but a strange one is as likely a name as a
        // rival's.
        const int weight = f ? (int)f->weight : (int)p->weights[qed_kind_of_word(p, w)];
        if (f)
            listed += weight;
        else
            unlisted += MIN(weight, MAX_UNLISTED_WEIGHT);
    }
    return listed >= MIN_LISTED_EVIDENCE && listed + unlisted > RIVAL_LIMIT;
}

enum { SIEVE = 1 << 14 };

// A quick upper bound on the listed evidence, from the low bits of the sentence's keys.
static bool may_win(const rival *r, const bool sieve[SIEVE])
{
    int listed = 0;
    for (const function_word *f = r->words; f < r->words + MAX_WORDS; f++)
        if (sieve[key_of(f) % SIEVE] && f->weight > 0)
            listed += f->weight;
    return listed >= MIN_LISTED_EVIDENCE;
}

bool qed_a_rival_wins(const profile *p, const word_list *list)
{
    bool sieve[SIEVE] = {0};
    for (unsigned i = 0; i < list->count; i++)
        sieve[list->words[i].key % SIEVE] = true;
    for (const rival *r = p->rivals; r < p->rivals + MAX_RIVALS; r++)
        if (may_win(r, sieve) && wins(p, r, list))
            return true;
    return false;
}
