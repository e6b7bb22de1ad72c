#include "host/http/pages.h"

#include <microhttpd.h>

// Anyone may ask this, so it tells nothing but the state.
bool qed_page_health(qed_exchange *exchange, GError **error)
{
    g_autoptr(json_t) status = qed_exchange_status(exchange, error);
    if (!status)
        return false;
    json_t *state = json_object_get(status, "state");
    g_autoptr(json_t) health = json_pack("{s:O}", "state", state);
    if (!g_str_equal(json_string_value(state), "ready"))
        exchange->status = MHD_HTTP_SERVICE_UNAVAILABLE;
    qed_exchange_put_json(exchange, health);
    return true;
}

bool qed_page_info(qed_exchange *exchange, GError **error)
{
    g_autoptr(json_t) status = qed_exchange_status(exchange, error);
    if (status)
        qed_exchange_put_json(exchange, status);
    return status != NULL;
}

bool qed_page_openapi(qed_exchange *exchange, G_GNUC_UNUSED GError **error)
{
    g_string_append(exchange->response, qed_openapi_text);
    return true;
}
