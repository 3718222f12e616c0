#ifndef DEMO_H
#define DEMO_H

#include <stddef.h>
#include <stdint.h>

enum { k_block = 32, k_most_matrices = 1024 };

// 32 weights: scale * (nibble - 8). Low nibbles hold the first 16.
typedef struct {
  uint16_t scale;
  uint8_t nibbles[k_block / 2];
} WeightBlock;

// 32 activations in fp16.
typedef struct {
  uint16_t halves[k_block];
} InputBlock;

typedef struct {
  const WeightBlock* blocks;
  size_t row_blocks;
  size_t rows;
} Matrix;

// The Q4_0 matrices of a GGUF file.
typedef struct {
  Matrix matrices[k_most_matrices];
  size_t count;
  size_t weights;
} Model;

// Returns 0 if the file cannot be read, or has no Q4_0 matrix.
int load_model(const char* path, Model* model);

// The value of every fp16 bit pattern, once fill_half_table() has run.
extern float half_table[1 << 16];
void fill_half_table(void);

typedef void (*MatVec)(const Matrix* matrix, const InputBlock* input, float* output);

// What a CPU module exports. A score of 0 means that it cannot run here.
int ggml_backend_score(void);
void mat_vec(const Matrix* matrix, const InputBlock* input, float* output);

typedef struct {
  const Model* model;
  float* output;
  int32_t threads;
} Context;

void llama_set_n_threads(Context* context, int32_t threads, int32_t batch_threads);
void llama_synchronize(Context* context);

// The kernel of the best module beside the program or in the current folder, or null.
MatVec load_backend(void);

#endif
