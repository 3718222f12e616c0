// Reads as much of GGUF as ablab's generated models use.
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "demo.h"

enum { k_type_q4_0 = 2, k_value_string = 8, k_value_array = 9, k_alignment = 32 };

typedef struct {
  const char* bytes;
  size_t size;
  size_t at;
} Reader;

static void skip(Reader* reader, uint64_t count) {
  reader->at = count > reader->size - reader->at ? reader->size : reader->at + count;
}

// Gives 0 past the end.
static uint64_t take(Reader* reader, size_t width) {
  uint64_t value = 0;
  if (width <= reader->size - reader->at) {
    memcpy(&value, reader->bytes + reader->at, width);
  }
  skip(reader, width);
  return value;
}

// Every number in these files has four bytes.
static int skip_keys(Reader* reader, uint64_t count) {
  for (uint64_t key = 0; key < count && reader->at < reader->size; ++key) {
    skip(reader, take(reader, 8));
    uint64_t type = take(reader, 4);
    uint64_t values = 1;
    if (type == k_value_array) {
      type = take(reader, 4);
      values = take(reader, 8);
    }
    for (; values > 0 && reader->at < reader->size; --values) {
      skip(reader, type == k_value_string ? take(reader, 8) : 4);
    }
  }
  return reader->at < reader->size;
}

int load_model(const char* path, Model* model) {
  const int file = open(path, O_RDONLY);
  const size_t size = file < 0 ? 0 : (size_t)lseek(file, 0, SEEK_END);
  Reader reader = {mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0), size, 0};
  close(file);
  if (reader.bytes == MAP_FAILED) {
    return 0;
  }
  skip(&reader, 8);
  const uint64_t tensors = take(&reader, 8);
  if (tensors > k_most_matrices || !skip_keys(&reader, take(&reader, 8))) {
    return 0;
  }

  uint64_t offsets[k_most_matrices];
  size_t count = 0;
  for (uint64_t tensor = 0; tensor < tensors; ++tensor) {
    skip(&reader, take(&reader, 8));
    const uint64_t rank = take(&reader, 4);
    const uint64_t row_length = take(&reader, 8);
    const uint64_t rows = rank == 2 ? take(&reader, 8) : 1;
    const uint64_t type = take(&reader, 4);
    offsets[count] = take(&reader, 8);
    if (type == k_type_q4_0) {
      model->matrices[count++] = (Matrix){NULL, row_length / k_block, rows};
    }
  }

  const size_t data = (reader.at + k_alignment - 1) / k_alignment * k_alignment;
  for (size_t i = 0; i < count; ++i) {
    Matrix* matrix = &model->matrices[i];
    const size_t blocks = matrix->row_blocks * matrix->rows;
    if (data + offsets[i] + blocks * sizeof(WeightBlock) > size) {
      return 0;
    }
    matrix->blocks = (const WeightBlock*)(reader.bytes + data + offsets[i]);
    model->weights += blocks * k_block;
  }
  model->count = count;
  return count > 0;
}
