#include "firmware/core/supervisor.h"

enum {
    MINUTE = 60 * 1000,
    MOST_PATIENCE = 24 * 60 * MINUTE,
    MOST_DOUBLINGS = 5,
    RECOVERY = 10 * MINUTE, // a host that hangs again sooner is given longer each time
};

static bool is_present(const qed_supervisor *supervisor)
{
    return supervisor->host == qed_ChipStatus_Host_READY ||
           supervisor->host == qed_ChipStatus_Host_WAITING;
}

void qed_supervisor_hear(qed_supervisor *supervisor, const qed_HostStatus *beat, uint32_t now)
{
    if (!is_present(supervisor))
        supervisor->present_since = now;
    if (now - supervisor->present_since >= RECOVERY)
        supervisor->doublings = 0;
    supervisor->host = beat->ready ? qed_ChipStatus_Host_READY : qed_ChipStatus_Host_WAITING;
    supervisor->quiet_since = now;
    supervisor->patience =
        beat->reset_after_ms < MOST_PATIENCE ? beat->reset_after_ms : MOST_PATIENCE;
}

static void pulse(qed_supervisor *supervisor, uint32_t now)
{
    supervisor->pulsing = true;
    supervisor->pulsed_at = supervisor->quiet_since = now;
    supervisor->doublings += supervisor->doublings < MOST_DOUBLINGS;
    supervisor->resets++;
}

bool qed_supervisor_tend(qed_supervisor *supervisor, uint32_t now)
{
    const uint32_t quiet = now - supervisor->quiet_since;
    const bool lost = is_present(supervisor) && quiet >= QED_HOST_SILENCE_MS;
    if (lost) {
        supervisor->host =
            supervisor->patience > 0 ? qed_ChipStatus_Host_HUNG : qed_ChipStatus_Host_AWAY;
        supervisor->losses++;
    }
    if (supervisor->pulsing)
        supervisor->pulsing = now - supervisor->pulsed_at < QED_RESET_PULSE_MS;
    else if (supervisor->host == qed_ChipStatus_Host_HUNG && quiet >= supervisor->patience
                                                                          << supervisor->doublings)
        pulse(supervisor, now);
    return lost;
}
