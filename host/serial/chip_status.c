#include "host/serial/chip_status.h"

#include "host/net/messages.h"

static json_t *text(const char *any_bytes)
{
    g_autofree char *plain = qed_plain_text(any_bytes);
    return *plain ? json_string(plain) : json_null();
}

static json_t *name_of(const ProtobufCEnumDescriptor *type, int number)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(type, number);
    g_autofree char *name = g_ascii_strdown(value ? value->name : "unknown", -1);
    return json_string(name);
}

static json_t *describe_counts(const Qed__ChipCounts *counts)
{
    const ProtobufCMessageDescriptor *type = &qed__chip_counts__descriptor;
    json_t *all = json_object();
    for (unsigned i = 0; counts && i < type->n_fields; i++)
        json_object_set_new(
            all, type->fields[i].name,
            json_integer(G_STRUCT_MEMBER(uint32_t, counts, type->fields[i].offset)));
    return all;
}

json_t *qed_describe_chip(const Qed__ChipStatus *status)
{
    return json_pack("{s:o, s:o, s:s, s:I, s:o, s:o, s:I, s:I, s:o}", "board", text(status->board),
                     "model", text(status->model), "slot", status->slot == 0 ? "A" : "B",
                     "generation", (json_int_t)status->generation, "host",
                     name_of(&qed__chip_status__host__descriptor, status->host), "last_reset",
                     name_of(&qed__chip_status__reset__descriptor, status->last_reset),
                     "uptime_seconds", (json_int_t)status->uptime_seconds, "stack_bytes",
                     (json_int_t)status->stack_bytes, "counts", describe_counts(status->counts));
}
