#pragma once

// The format of the file that sampler.c writes for each process, in 64-bit words: a header, then
// records. A record's first word has its kind in the high half, and the number of words that follow
// in the low half.

enum SampleFileHeader { k_used_words, k_overhead_ns, k_header_words };

enum SampleRecord {
  // The thread's CPU time since its last sample, in ns, and its stack from the innermost frame on.
  k_stack_record = 1,
  // A part of the text of /proc/self/maps, padded with zeros.
  k_maps_record = 2,
};
