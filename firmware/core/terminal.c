#include "firmware/core/terminal.h"

#include "firmware/core/messages.h"

#include <string.h>

static const char HELP[] =
    "Type a source and its translation, with a tab or ||| between them.\r\n"
    "In the answer, [words] are BAD and ^ is a gap that lacks words.\r\n"
    "  share 0.5      send this share of the pairs to the host\r\n"
    "  accuracy 0.4   or as many as it takes to reach this Pearson correlation\r\n"
    "  status         show the chip's model and counts\r\n";

bool qed_terminal_takes_keys(const qed_terminal *terminal)
{
    return !terminal->waiting && terminal->shown == terminal->page.size &&
           qed_board_room(QED_CLIENT_LINE) >= QED_LONGEST_ECHO;
}

static qed_text_page *new_page(qed_terminal *terminal, qed_service *service)
{
    terminal->page = (qed_text_page){service->spare, sizeof service->spare, 0};
    terminal->shown = 0;
    return &terminal->page;
}

static void prompt(qed_terminal *terminal)
{
    qed_page_put(&terminal->page, "> ");
    qed_editor_clear(&terminal->editor);
}

static void say(qed_terminal *terminal, qed_service *service, const char *text)
{
    qed_page_put(new_page(terminal, service), text);
    prompt(terminal);
}

static void ask(qed_terminal *terminal, qed_service *service, qed_ToChip *request)
{
    request->version = qed_Version_VERSION_CURRENT;
    request->id = 1;
    terminal->waiting = true;
    qed_service_take(
        service, qed_encode(qed_ToChip_fields, request, service->request, sizeof service->request));
}

static qed_slice trim(const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    return (qed_slice){(const uint8_t *)start, end - start};
}

static bool parse_pair(const char *line, qed_Segment *segment)
{
    const char *mark = strchr(line, '\t') ? "\t" : "|||", *middle = strstr(line, mark);
    if (middle)
        *segment =
            (qed_Segment){trim(line, middle), trim(middle + strlen(mark), line + strlen(line))};
    return middle != NULL;
}

// Reads "NAME 0.25". The C library's strtof() would bring in a heap.
static bool parse_setting(const char *line, const char *name, float *value)
{
    if (strncmp(line, name, strlen(name)) != 0)
        return false;
    float digits = 0, scale = 1;
    bool has_point = false, has_digit = false;
    for (const char *at = line + strlen(name); *at; at++) {
        if (*at == '.' && !has_point) {
            has_point = true;
        } else if (*at >= '0' && *at <= '9') {
            digits = digits * 10 + (float)(*at - '0');
            scale *= has_point ? 10.0F : 1.0F;
            has_digit = true;
        } else {
            return false;
        }
    }
    *value = digits / scale;
    return has_digit && *value <= 1;
}

static bool parse_rule(const char *line, qed_Offload *rule)
{
    float value = 0;
    if (parse_setting(line, "share ", &value))
        *rule = (qed_Offload){qed_Offload_share_tag, {.share = value}};
    else if (parse_setting(line, "accuracy ", &value))
        *rule = (qed_Offload){qed_Offload_accuracy_tag, {.accuracy = value}};
    else
        return false;
    return true;
}

void qed_terminal_take(qed_terminal *terminal, qed_service *service, uint8_t key)
{
    const char *line = terminal->editor.text;
    if (!qed_editor_take(&terminal->editor, key))
        return;
    if (terminal->editor.fault)
        say(terminal, service, terminal->editor.fault);
    else if (parse_pair(line, &terminal->segment))
        ask(terminal, service,
            &(qed_ToChip){.which_body = qed_ToChip_score_tag,
                          .body.score = {.segments_count = 1, .segments = {terminal->segment}},
                          .has_offload = true,
                          .offload = terminal->rule});
    else if (strcmp(line, "status") == 0)
        ask(terminal, service, &(qed_ToChip){.which_body = qed_ToChip_ask_status_tag});
    else
        say(terminal, service, parse_rule(line, &terminal->rule) ? "ok\r\n" : HELP);
}

void qed_terminal_miss_keys(qed_terminal *terminal, qed_service *service, uint8_t last)
{
    if (last == 0 && terminal->editor.size == 0) // as when a cable is plugged in
        return;
    terminal->editor.fault = "refused: after a NUL or noise on the line, keys were lost\r\n";
    if (last == '\r' || last == '\n')
        qed_terminal_take(terminal, service, '\r');
}

static void show_reply(qed_terminal *terminal, qed_service *service)
{
    qed_FromChip reply = {0};
    qed_decode(qed_FromChip_fields, &reply, (qed_slice){service->reply, service->reply_size});
    qed_page_put_reply(new_page(terminal, service), &reply, &terminal->segment);
    prompt(terminal);
    qed_service_clear(service);
    terminal->waiting = false;
}

void qed_terminal_step(qed_terminal *terminal, qed_service *service)
{
    if (terminal->waiting && service->reply_size > 0)
        show_reply(terminal, service);
    const size_t left = terminal->page.size - terminal->shown;
    const size_t room = qed_board_room(QED_CLIENT_LINE), size = left < room ? left : room;
    if (size > 0)
        qed_board_write(QED_CLIENT_LINE, terminal->page.text + terminal->shown, size);
    terminal->shown += size;
}
