#pragma once

// The file that sampler.c writes for each process, in 64-bit words. After its header come records:
// a word with the kind in its high half and the count of the words that follow in its low half.

enum SampleFileHeader { k_used_words, k_overhead_ns, k_header_words };

enum SampleRecord {
  // The thread's CPU time since its last sample, in ns, and its stack from the innermost frame on.
  k_stack_record = 1,
  // A part of the text of /proc/self/maps, padded with zeros.
  k_maps_record = 2,
};
