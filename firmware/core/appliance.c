#include "firmware/core/appliance.h"

#include "firmware/core/transmit.h"

enum { BYTES_A_STEP = 1024, BLINK_MS = 250 };

void qed_appliance_start(qed_appliance *appliance)
{
    qed_service_start(&appliance->service, &appliance->client);
}

static void await_request(qed_appliance *appliance)
{
    qed_service *service = &appliance->service;
    qed_service_clear(service);
    appliance->turn = QED_LISTENING;
    if (appliance->client.open)
        qed_link_listen(&appliance->client, service->request, sizeof service->request);
}

static void take_byte(qed_appliance *appliance, uint8_t byte, uint32_t now)
{
    if (!appliance->framed && byte != 0) {
        qed_terminal_take(&appliance->terminal, &appliance->service, byte);
        return;
    }
    const qed_link_event event = qed_link_read(&appliance->client, byte, now);
    if (event != QED_LINK_NOTHING || !appliance->framed)
        appliance->heard_at = now;
    appliance->framed = true;
    appliance->last_framed_byte = byte;
    if (event == QED_LINK_MESSAGE)
        appliance->turn = QED_REQUESTED;
    else if (event == QED_LINK_OPENED || !appliance->client.open)
        await_request(appliance);
}

// Returns whether there was anything.
static bool read_client(qed_appliance *appliance, uint32_t now)
{
    int count = 0;
    for (uint8_t byte = 0; count < BYTES_A_STEP &&
                           (appliance->framed || qed_terminal_takes_keys(&appliance->terminal)) &&
                           qed_board_read(QED_CLIENT_LINE, &byte);
         count++)
        take_byte(appliance, byte, now);
    return count > 0;
}

static void hand_to_terminal(qed_appliance *appliance)
{
    const bool had_program = appliance->client.open;
    qed_link_close(&appliance->client);
    await_request(appliance);
    appliance->framed = false;
    if (had_program)
        qed_editor_clear(&appliance->terminal.editor);
    else
        qed_terminal_miss_keys(&appliance->terminal, &appliance->service,
                               appliance->last_framed_byte);
}

static void advance_turn(qed_appliance *appliance)
{
    qed_service *service = &appliance->service;
    if (appliance->turn == QED_REQUESTED) {
        appliance->turn = QED_SERVING;
        qed_service_take(service, appliance->client.in.size);
        appliance->heard_at = qed_board_milliseconds(); // nobody listened meanwhile
    } else if (appliance->turn == QED_SERVING && service->reply_size > 0) {
        appliance->turn = QED_REPLYING;
        qed_link_send(&appliance->client, service->reply, service->reply_size);
    } else if (appliance->turn == QED_REPLYING && !qed_link_is_sending(&appliance->client)) {
        await_request(appliance);
    }
}

static void show_state(const qed_service *service, uint32_t now)
{
    const qed_supervisor *supervisor = &service->host.supervisor;
    qed_board_signal((qed_board_signals){
        .model_led = service->slots.active != NULL,
        .host_led = supervisor->host == qed_ChipStatus_Host_HUNG
                        ? now / BLINK_MS % 2 == 0
                        : supervisor->host != qed_ChipStatus_Host_READY,
        .host_reset = supervisor->pulsing,
    });
}

bool qed_appliance_step(qed_appliance *appliance)
{
    const uint32_t now = qed_board_milliseconds();
    qed_board_feed_watchdog();
    qed_service_step(&appliance->service, now);
    show_state(&appliance->service, now);
    qed_terminal_step(&appliance->terminal, &appliance->service);
    const bool has_read = read_client(appliance, now);
    if (appliance->framed && now - appliance->heard_at >= QED_CLIENT_SILENCE_MS)
        hand_to_terminal(appliance);
    // A request is acknowledged before the work on it begins.
    qed_transmit(&appliance->client, QED_CLIENT_LINE, now);
    const unsigned turn = appliance->turn;
    advance_turn(appliance);
    return has_read || appliance->turn != turn;
}
