// The few functions of libllama through which ablab reads a model's output.
#include "demo.h"

void llama_set_n_threads(Context* context, int32_t threads, int32_t batch_threads) {
  (void)batch_threads;
  context->threads = threads;
}

// All work is done by the time that it is called, since there is no device to wait for.
void llama_synchronize(Context* context) {
  (void)context;
}

const Model* llama_get_model(const Context* context) {
  return context->model;
}

int32_t llama_n_vocab(const Model* model) {
  return (int32_t)model->matrices[model->count - 1].rows;
}

// The product of the last matrix stands in for the logits.
float* llama_get_logits_ith(Context* context, int32_t index) {
  (void)index;
  return context->output;
}
