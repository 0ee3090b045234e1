#include "labels.h"

#include "call.h"

#include <math.h>
#include <string.h>

static bool all_whole(slg_array y)
{
    const int64_t limit = (int64_t)1 << 53; /* the library holds classes as doubles */
    uint64_t beyond = 0;
    if (y.type == SLG_I64) {
        for (int64_t i = 0; i < y.rows; i++)
            beyond |= ((const uint64_t *)y.ptr)[i * y.row_stride] + limit;
    } else if (y.type != SLG_I32) {
        for (int64_t i = 0; i < y.rows; i++) {
            const double label = slg_at(y, i, 0);
            if (!(fabs(label) < (double)limit) || label != (double)(int64_t)label) return false;
        }
    }
    return beyond < 2 * (uint64_t)limit;
}

PyObject *are_plain_labels(PyObject *Py_UNUSED(module), PyObject *labels)
{
    call c = {0};
    slg_array y;
    const bool plain = borrow(&c, labels, &y) && all_whole(y);
    return end_call(&c) ? PyBool_FromLong(plain) : NULL;
}

enum { SLOT_BITS = 12, SLOTS = 1 << SLOT_BITS };

static size_t slot_of(const uint32_t *words, size_t count)
{
    uint64_t hash = 0;
    for (size_t w = 0; w < count; w++) hash = (hash + words[w]) * 0x9E3779B97F4A7C15U;
    return hash >> (64 - SLOT_BITS);
}

static Py_ssize_t group(const Py_buffer *y, int32_t *group_of_row, int64_t *first_row, size_t most)
{
    const size_t size = y->itemsize, rows = y->len / size;
    const char *labels = y->buf;
    uint16_t table[SLOTS] = {0}; /* 1 + a group */
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        const void *label = labels + i * size;
        size_t slot = slot_of(label, size / sizeof(uint32_t));
        while (table[slot] && memcmp(label, labels + first_row[table[slot] - 1] * size, size) != 0)
            slot = (slot + 1) % SLOTS;
        if (!table[slot]) {
            if (count == most || count == SLOTS / 2) return 0;
            first_row[count++] = (int64_t)i;
            table[slot] = (uint16_t)count;
        }
        group_of_row[i] = table[slot] - 1;
    }
    return (Py_ssize_t)count;
}

PyObject *group_labels(PyObject *Py_UNUSED(module), PyObject *args)
{
    Py_buffer y, groups, firsts;
    if (!PyArg_ParseTuple(args, "y*w*w*", &y, &groups, &firsts)) return NULL;
    const Py_ssize_t count =
        y.len > 0 ? group(&y, groups.buf, firsts.buf, firsts.len / sizeof(int64_t)) : 0;
    PyBuffer_Release(&y);
    PyBuffer_Release(&groups);
    PyBuffer_Release(&firsts);
    return PyLong_FromSsize_t(count);
}
