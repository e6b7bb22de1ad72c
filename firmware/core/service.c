#include "firmware/core/service.h"

#include "firmware/core/messages.h"
#include "firmware/core/results.h"

#include <string.h>

#define HOST_AWAY(reason) reason ", and the host did not score it"

static const float DEFAULT_SHARE = 0.5F;
enum { ROOM_FOR_MAKER = 8 };

static qed_scratch scratch_of(qed_service *service)
{
    return (qed_scratch){&service->work, &service->result};
}

void qed_service_start(qed_service *service, const qed_link_end *client)
{
    service->client = client;
    qed_slots_start(&service->slots, scratch_of(service));
}

void qed_service_clear(qed_service *service)
{
    qed_host_line_end_errand(&service->host);
    service->reply_size = 0;
}

static qed_ChipStatus describe(const qed_service *service)
{
    const qed_board_facts board = qed_board_describe();
    const qed_slot_pair *slots = &service->slots;
    const qed_host_line *host = &service->host;
    qed_ChipCounts counts = service->counts;
    counts.restarts = board.restarts;
    counts.host_losses = host->supervisor.losses;
    counts.host_resets = host->supervisor.resets;
    counts.updates = slots->updates;
    counts.rollbacks = slots->rollbacks;
    counts.frames_damaged = service->client->damaged + host->link.damaged;
    counts.frames_resent = service->client->resent + host->link.resent;
    counts.bytes_lost = board.bytes_lost;
    return (qed_ChipStatus){
        .board = qed_slice_of(board.name),
        .model = qed_slice_of(slots->active ? slots->model.name : ""),
        .slot = slots->active == &qed_board_storage()->slots[1],
        .generation = qed_slots_generation(slots),
        .host = host->supervisor.host,
        .last_reset = board.last_reset,
        .uptime_seconds = board.uptime_seconds,
        .stack_bytes = board.stack_bytes,
        .has_counts = true,
        .counts = counts,
    };
}

static void answer(qed_service *service, qed_FromChip *reply)
{
    reply->version = qed_Version_VERSION_CURRENT;
    reply->id = service->id;
    service->reply_size = qed_encode(qed_FromChip_fields, reply, service->reply, QED_REPLY_BYTES);
}

static void refuse(qed_service *service, qed_Error_Code code, const char *reason)
{
    service->counts.refused++;
    answer(service, &(qed_FromChip){.which_body = qed_FromChip_error_tag,
                                    .body.error = {code, qed_slice_of(reason)}});
}

static void answer_with_status(qed_service *service, const char *fault)
{
    if (fault)
        refuse(service, qed_Error_Code_INVALID, fault);
    else
        answer(service, &(qed_FromChip){.which_body = qed_FromChip_status_tag,
                                        .body.status = describe(service)});
}

// Inlined, its buffer would lie on the stack beneath the model's.
__attribute__((noinline)) static void answer_with_result(qed_service *service, qed_Maker maker)
{
    qed_packed_result packed;
    qed_FromChip reply = {.which_body = qed_FromChip_scores_tag, .maker = maker};
    reply.body.scores = (qed_Scores){
        .results_count = 1,
        .results = {qed_pack_result(&service->result, &packed)},
        .model = qed_slice_of(service->slots.model.name),
        .precision = qed_slice_of("int8"),
    };
    ++*(maker == qed_Maker_MAKER_CHIP ? &service->counts.by_chip
                                      : &service->counts.by_chip_host_away);
    answer(service, &reply);
}

static void answer_without_host(qed_service *service)
{
    if (service->obstacle)
        refuse(service, qed_Error_Code_UNAVAILABLE, service->obstacle);
    else
        answer_with_result(service, qed_Maker_MAKER_CHIP_HOST_AWAY);
}

// The model's pairs have commas between them.
static bool is_other_pair(const qed_chip_model *model, qed_slice langs)
{
    for (const char *pair = model->langs; *pair; pair += *pair == ',') {
        const size_t size = strcspn(pair, ",");
        if (size == langs.size && memcmp(pair, langs.bytes, size) == 0)
            return false;
        pair += size;
    }
    return langs.size > 0 && *model->langs;
}

// Sets the result or the obstacle. Fails if the text is no text.
static bool score_here(qed_service *service, const qed_Score *score)
{
    const qed_chip_model *model = &service->slots.model;
    const qed_Segment *segment = &score->segments[0];
    service->obstacle = HOST_AWAY("the chip has no model");
    if (!service->slots.active)
        return true;
    const qed_chip_pair pair = {
        .src = {segment->src.size ? (const char *)segment->src.bytes : "", segment->src.size},
        .mt = {segment->mt.size ? (const char *)segment->mt.bytes : "", segment->mt.size},
        .pretokenized = score->pretokenized,
    };
    const qed_chip_status status = qed_chip_score(model, &pair, &service->work, &service->result);
    service->obstacle =
        status == QED_CHIP_OK ? NULL : HOST_AWAY("the segment is too long for the chip");
    if (is_other_pair(model, score->langs)) {
        service->result.flags |= QED_CHIP_UNTRAINED_PAIR;
        service->result.confidence = 0;
    }
    return status != QED_CHIP_INVALID_TEXT;
}

static bool wants_accuracy(const qed_Offload *rule)
{
    return rule->which_target == qed_Offload_accuracy_tag;
}

static float target_of(const qed_Offload *rule)
{
    return rule->which_target == 0 ? DEFAULT_SHARE
           : wants_accuracy(rule)  ? rule->target.accuracy
                                   : rule->target.share;
}

static bool is_sure(const qed_service *service, const qed_Offload *rule)
{
    const qed_chip_model *model = &service->slots.model;
    return !service->obstacle &&
           service->result.confidence >=
               (wants_accuracy(rule) ? qed_chip_threshold_for_accuracy(model, target_of(rule))
                                     : qed_chip_threshold_for_share(model, target_of(rule)));
}

static void score(qed_service *service, const qed_ToChip *request, qed_slice bytes)
{
    const float target = target_of(&request->offload);
    if (request->body.score.segments_count != 1)
        refuse(service, qed_Error_Code_INVALID, "a chip takes one segment a request");
    else if (!(target >= 0 && target <= 1))
        refuse(service, qed_Error_Code_INVALID, "the share or accuracy is not from 0 to 1");
    else if (!score_here(service, &request->body.score))
        refuse(service, qed_Error_Code_INVALID, "a text is not UTF-8, or holds a NUL");
    else if (is_sure(service, &request->offload))
        answer_with_result(service, qed_Maker_MAKER_CHIP);
    else if (!qed_host_line_ask(&service->host, bytes, service->reply,
                                QED_REPLY_BYTES - ROOM_FOR_MAKER))
        answer_without_host(service);
}

static void serve(qed_service *service, const qed_ToChip *request, qed_slice bytes)
{
    qed_slot_pair *slots = &service->slots;
    switch (request->which_body) {
    case qed_ToChip_score_tag:
        score(service, request, bytes);
        break;
    case qed_ToChip_ask_status_tag:
        answer_with_status(service, NULL);
        break;
    case qed_ToChip_update_begin_tag:
        answer_with_status(service, qed_slots_begin(slots, &request->body.update_begin));
        break;
    case qed_ToChip_update_piece_tag:
        answer_with_status(service, qed_slots_add(slots, &request->body.update_piece));
        break;
    case qed_ToChip_update_end_tag:
        answer_with_status(service,
                           qed_slots_end(slots, &request->body.update_end, scratch_of(service)));
        break;
    default:
        refuse(service, qed_Error_Code_MALFORMED, "the request is of no kind that a chip knows");
    }
}

void qed_service_take(qed_service *service, size_t size)
{
    const bool fits = size <= sizeof service->request;
    const qed_slice bytes = {service->request, fits ? size : sizeof service->request};
    qed_ToChip request = {0};
    const bool decoded = qed_decode(qed_ToChip_fields, &request, bytes);
    service->id = request.id;
    if (!fits)
        refuse(service, qed_Error_Code_TOO_LARGE, "a request to a chip may be 8 KiB");
    else if (!decoded)
        refuse(service, qed_Error_Code_MALFORMED,
               "the message is not a ToChip of chip.proto with at most one segment");
    else if (request.version != qed_Version_VERSION_CURRENT)
        refuse(service, qed_Error_Code_WRONG_VERSION, "the chip speaks protocol version 1");
    else
        serve(service, &request, bytes);
}

// Messages that are laid end to end merge, so the maker is added without touching the rest.
static void pass_on(qed_service *service, size_t size, bool has_scores)
{
    const qed_FromChip more = {.maker = has_scores ? qed_Maker_MAKER_HOST : qed_Maker_MAKER_NONE};
    ++*(has_scores ? &service->counts.by_host : &service->counts.refused);
    service->reply_size =
        size + qed_encode(qed_FromChip_fields, &more, service->reply + size, ROOM_FOR_MAKER);
}

// From BUSY on, the fault is the host's and not the request's.
static void take_host_reply(qed_service *service, const qed_link_receiver *in)
{
    qed_FromChip reply = {0};
    const bool sound = in->size <= in->capacity &&
                       qed_decode(qed_FromChip_fields, &reply, (qed_slice){in->bytes, in->size}) &&
                       reply.id == service->id;
    const qed_Scores *scores = &reply.body.scores;
    if (sound && reply.which_body == qed_FromChip_scores_tag && scores->results_count == 1 &&
        scores->results[0].error.size == 0)
        pass_on(service, in->size, true);
    else if (sound && reply.which_body == qed_FromChip_error_tag &&
             reply.body.error.code < qed_Error_Code_BUSY)
        pass_on(service, in->size, false);
    else
        answer_without_host(service);
}

void qed_service_step(qed_service *service, uint32_t now)
{
    qed_host_line *host = &service->host;
    qed_host_line_step(host, now);
    if (qed_host_line_wants_beat(host, now)) {
        const qed_ChipStatus status = describe(service);
        qed_host_line_beat(host, &status, now);
    }
    if (host->errand == QED_ANSWERED)
        take_host_reply(service, &host->link.in);
    else if (host->errand == QED_UNANSWERED)
        answer_without_host(service);
    if (host->errand != QED_ASKED)
        qed_host_line_end_errand(host);
}
