#include "io/npy.h"

#include "core/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <utf8proc.h>

enum { LONGEST_HEADER = 1 << 16 };

/* ---- The header: a Python dictionary ---- */

static const char *skip_spaces(const char *at) { return at + strspn(at, " "); }

/* What follows `key` and its colon, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? skip_spaces(at + 1) : "";
}

static bool read_type(const char *at, slg_npy *npy)
{
    if ((at[0] != '\'' && at[0] != '"') || !at[1] || !strchr("<>|=", at[1]) || !at[2] ||
        !slg_is_digit(at[3]))
        return false;
    char *end = NULL;
    const size_t size = strtoull(at + 3, &end, 10);
    if (*end != at[0] || size == 0 || size > LONGEST_HEADER) return false;
    npy->kind = at[2];
    npy->item_size = npy->kind == 'U' ? 4 * size : size;
    npy->swapped = at[1] == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    if (slg_npy_is_text(npy)) return true;
    const bool usual_size = size == 1 || size == 2 || size == 4 || size == 8;
    return usual_size && strchr(size == 1 ? "biu" : "fiu", npy->kind);
}

/* The number of dimensions, or -1. */
static int read_shape(const char *at, slg_npy *npy)
{
    if (*at != '(') return -1;
    int dimensions = 0;
    npy->cols = 1;
    for (at = skip_spaces(at + 1); slg_is_digit(*at); dimensions++) {
        char *end = NULL;
        *(dimensions == 0 ? &npy->rows : &npy->cols) = strtoull(at, &end, 10);
        at = end + strspn(end, "L, ");
    }
    return *at == ')' ? dimensions : -1;
}

static slg_status read_header(const char *header, const char *name, slg_npy *npy, slg_error *err)
{
    const char *type = value_of(header, "descr"), *order = value_of(header, "fortran_order");
    const int dimensions = read_shape(value_of(header, "shape"), npy);
    npy->by_column = slg_starts_with(slg_span_of(order), "True");
    if (!*type || dimensions < 0 ||
        (!npy->by_column && !slg_starts_with(slg_span_of(order), "False")))
        return slg_fail(err, SLG_EINVAL, "%s has a corrupt .npy header", name);
    if (!read_type(type, npy))
        return slg_fail(
            err, SLG_EINVAL,
            "%s holds the NumPy type %.*s; save it as floats, integers, booleans or strings", name,
            (int)slg_min(strcspn(type, ","), 40), type);
    if (dimensions < 1 || dimensions > 2)
        return slg_fail(err, SLG_EINVAL, "%s has %d dimensions; reshape it to rows x columns", name,
                        dimensions);
    if (npy->rows == 0 || npy->cols == 0)
        return slg_fail(err, SLG_EINVAL, "%s is an empty array", name);
    return SLG_OK;
}

static slg_status find_items(slg_npy *npy, slg_source *source, size_t offset, slg_error *err)
{
    const double needed = (double)npy->rows * (double)npy->cols * (double)npy->item_size;
    const bool plain = slg_source_is_plain(source);
    if (!plain) SLG_TRY(slg_source_peek(source, SIZE_MAX, err));
    const size_t size = plain ? (size_t)source->size : source->ahead.size;
    if ((double)(size - offset) < needed)
        return slg_fail(err, SLG_EINVAL,
                        "%s is truncated: its shape needs %.0f bytes, and it has %zu", source->name,
                        needed, size - offset);
    if (plain) {
        void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, source->fd, 0);
        if (mapping == MAP_FAILED) return slg_fail(err, SLG_EIO, "cannot map %s: %m", source->name);
        npy->mapping = mapping;
        npy->mapped_size = size;
    }
    npy->items = (plain ? (const char *)npy->mapping : source->ahead.bytes) + offset;
    return SLG_OK;
}

slg_status slg_npy_open(slg_npy *npy, slg_source *source, slg_error *err)
{
    SLG_TRY(slg_source_peek(source, LONGEST_HEADER + 12, err));
    const unsigned char *start = SLG_ITEMS(source->ahead, unsigned char);
    if (source->ahead.size < 12 || !slg_starts_with(slg_span_in(&source->ahead), SLG_NPY_MAGIC))
        return slg_fail(err, SLG_EINVAL, "%s does not start with a whole .npy header",
                        source->name);
    if (start[6] < 1 || start[6] > 3)
        return slg_fail(err, SLG_EINVAL, "%s has version %d of the .npy format; 1 to 3 are known",
                        source->name, start[6]);
    const size_t prefix = start[6] == 1 ? 10 : 12;
    size_t length = 0;
    for (size_t i = prefix; i > 8; i--) length = length << 8 | start[i - 1];
    if (length > LONGEST_HEADER || prefix + length > source->ahead.size)
        return slg_fail(err, SLG_EINVAL, "%s is truncated or corrupt in its .npy header",
                        source->name);
    char *header = strndup(source->ahead.bytes + prefix, length);
    const slg_status status =
        header ? read_header(header, source->name, npy, err) : slg_out_of_memory(err);
    free(header);
    return status == SLG_OK ? find_items(npy, source, prefix + length, err) : status;
}

void slg_npy_close(slg_npy *npy)
{
    if (npy->mapping) (void)munmap(npy->mapping, npy->mapped_size);
    *npy = (slg_npy){0};
}

void slg_npy_release(const slg_npy *npy)
{
    if (npy->mapping) (void)madvise(npy->mapping, npy->mapped_size, MADV_DONTNEED);
}

/* ---- The elements ---- */

static const char *item_at(const slg_npy *npy, size_t row, size_t col)
{
    return npy->items +
           npy->item_size * (npy->by_column ? col * npy->rows + row : row * npy->cols + col);
}

static uint64_t load_bits(const char *item, size_t size, bool swapped)
{
    uint16_t two = 0;
    uint32_t four = 0;
    uint64_t eight = 0;
    switch (size) {
    case 1: return (unsigned char)*item;
    case 2: memcpy(&two, item, 2); return swapped ? __builtin_bswap16(two) : two;
    case 4: memcpy(&four, item, 4); return swapped ? __builtin_bswap32(four) : four;
    default: memcpy(&eight, item, 8); return swapped ? __builtin_bswap64(eight) : eight;
    }
}

static double from_half(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static inline double number_of(const slg_npy *npy, const char *item)
{
    const size_t size = npy->item_size, spare = 64 - 8 * size;
    const union {
        uint64_t bits;
        double value;
    } wide = {load_bits(item, size, npy->swapped)};
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    if (npy->kind == 'i') return (double)((int64_t)(wide.bits << spare) >> spare);
    if (npy->kind != 'f') return (double)wide.bits;
    return size == 8 ? wide.value : size == 4 ? narrow.value : from_half(wide.bits);
}

double slg_npy_number(const slg_npy *npy, size_t row, size_t col)
{
    return number_of(npy, item_at(npy, row, col));
}

void slg_npy_text(const slg_npy *npy, size_t row, size_t col, slg_buffer *text)
{
    const char *item = item_at(npy, row, col);
    text->size = 0;
    if (npy->kind == 'S') slg_buffer_add(text, item, strnlen(item, npy->item_size));
    for (size_t i = 0; npy->kind == 'U' && i < npy->item_size; i += 4) {
        const utf8proc_int32_t code = (utf8proc_int32_t)load_bits(item + i, 4, npy->swapped);
        if (code == 0) break;
        utf8proc_uint8_t bytes[4] = {0xFF}; /* left in place by a bad code, and refused later */
        slg_buffer_add(text, bytes, slg_max(utf8proc_encode_char(code, bytes), 1));
    }
}

static void convert_row(const slg_npy *shared, size_t row, bool to_float, void *out)
{
    const slg_npy npy = *shared; /* a copy, which the stores cannot alias */
    const char *item = item_at(&npy, row, 0);
    const size_t step = npy.item_size * (npy.by_column ? npy.rows : 1);
    if (step == 1 && npy.kind != 'i') /* images, mostly */
        for (size_t j = 0; j < npy.cols; j++) ((float *)out)[j] = (unsigned char)item[j];
    else if (to_float)
        for (size_t j = 0; j < npy.cols; j++) ((float *)out)[j] = number_of(&npy, item + j * step);
    else
        for (size_t j = 0; j < npy.cols; j++) ((double *)out)[j] = number_of(&npy, item + j * step);
}

slg_status slg_npy_matrix(const slg_npy *npy, size_t first, size_t count, const char *wanted,
                          slg_buffer *storage, slg_array *matrix, slg_error *err)
{
    const bool in_float = npy->item_size <= (npy->kind == 'f' ? 4 : 2); /* which holds it exactly */
    const slg_type type = in_float ? SLG_F32 : SLG_F64;
    const size_t size = in_float ? sizeof(float) : sizeof(double);
    if (npy->kind == 'f' && npy->item_size == size && !npy->swapped && !wanted &&
        (uintptr_t)npy->items % size == 0) {
        *matrix = (npy->by_column ? slg_col_major : slg_row_major)(item_at(npy, first, 0), type,
                                                                   npy->rows, npy->cols);
        matrix->rows = count;
        return SLG_OK;
    }
    storage->size = 0;
    char *copy = slg_buffer_room(storage, count * npy->cols * size);
    if (!copy) return slg_out_of_memory(err);
    size_t rows = 0;
    for (size_t i = first; i < first + count; i++)
        if (!wanted || wanted[i]) convert_row(npy, i, in_float, copy + rows++ * npy->cols * size);
    *matrix = slg_row_major(copy, type, rows, npy->cols);
    return SLG_OK;
}
