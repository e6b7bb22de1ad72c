// What each path answers. server.c has the table of them.
#pragma once

#include "host/http/exchange.h"

qed_http_page qed_page_score;
qed_http_page qed_page_health;
qed_http_page qed_page_info;
qed_http_page qed_page_metrics;
qed_http_page qed_page_openapi;

// The build embeds openapi.json.
extern const char qed_openapi_text[];
